# Dagster's settings for this workspace. Written once; edit freely.
telemetry:
  enabled: false
run_monitoring:
  enabled: true
concurrency:
  runs:
    max_concurrent_runs: 4
python_logs:
  managed_python_loggers: [dga_platform]
  python_log_level: INFO
retention:
  sensor:
    purge_after_days: 7
