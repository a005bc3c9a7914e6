# `dagster dev` reads this when it is started here with no DAGSTER_HOME.
telemetry:
  enabled: false
