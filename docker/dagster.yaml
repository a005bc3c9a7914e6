telemetry:
  enabled: false
storage:
  postgres:
    postgres_db:
      # SQLAlchemy's default driver is psycopg 3, but dagster-postgres installs psycopg2.
      scheme: postgresql+psycopg2
      hostname: { env: PGHOST }
      port: { env: PGPORT }
      username: dga
      password: { env: PGPASSWORD }
      db_name: dagster
# On the shared volume, so that the web server can show what a run printed.
compute_logs:
  module: dagster._core.storage.local_compute_log_manager
  class: LocalComputeLogManager
  config:
    base_dir: { env: DGA_RUN_LOGS }
run_monitoring:
  enabled: true
concurrency:
  runs:
    # Pipeline runs take turns on a lock in the warehouse; this leaves room for polling while some wait.
    max_concurrent_runs: 8
retention:
  sensor:
    purge_after_days: 7
