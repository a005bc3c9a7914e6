load_from:
  - python_module:
      module_name: dga_platform.orchestration.definitions
