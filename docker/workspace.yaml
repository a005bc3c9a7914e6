load_from:
  - grpc_server:
      host: { env: DGA_CODE_HOST }
      port: { env: DGA_CODE_PORT }
      location_name: dga_platform
