# Dagster's settings for this workspace. Written once; edit freely.
telemetry:
  enabled: false
event_log_storage:
  module: dga_platform.orchestration.event_log
  class: PooledEventLog
  config:
    base_dir: { env: DAGSTER_HOME }
run_monitoring:
  enabled: true
concurrency:
  runs:
    # Pipeline runs take turns on a lock in the warehouse; this leaves room for polling while some wait.
    max_concurrent_runs: 8
retention:
  sensor:
    purge_after_days: 7
