# Put POSTGRES_PASSWORD (the administrator's) and DGA_PASSWORD (the platform's) in docker/.env first.
name: dga

x-platform: &platform
  image: dga-platform
  pull_policy: never
  restart: unless-stopped
  init: true
  environment:
    PGHOST: postgres
    PGPORT: "5432"
    PGPASSWORD: ${DGA_PASSWORD:?set DGA_PASSWORD in docker/.env}
    # The rest of the address comes from the PG variables, so no password needs quoting in a URL.
    DGA_DATABASE_URL: postgresql://dga@/warehouse
    DGA_CODE_HOST: code
    DGA_CODE_PORT: "4000"
    DAGSTER_EVENT_BATCH_SIZE: "500"
  volumes:
    - workspace:/var/lib/dga

x-patience: &patience
  interval: 15s
  timeout: 30s
  retries: 5
  start_period: 60s

services:
  postgres:
    image: postgres:15
    restart: unless-stopped
    shm_size: 256mb
    environment:
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?set POSTGRES_PASSWORD in docker/.env}
      DGA_PASSWORD: ${DGA_PASSWORD:?set DGA_PASSWORD in docker/.env}
    ports:
      - 127.0.0.1:5432:5432
    volumes:
      - postgres:/var/lib/postgresql/data
      - ./databases.sql:/docker-entrypoint-initdb.d/databases.sql:ro
    healthcheck:
      <<: *patience
      test: [CMD, pg_isready, -h, 127.0.0.1]

  # The code location. Runs and sensors execute here. It builds the image that the other two use.
  code:
    <<: *platform
    build:
      context: ..
      dockerfile: docker/Dockerfile
      args: [PIP_EXTRA_INDEX_URL]
    # The variables that `password_env` names in dga.toml.
    env_file: [{ path: sources.env, required: false }]
    command: [dagster, code-server, start, -h, 0.0.0.0, -p, "4000", -m, dga_platform.orchestration.definitions]
    depends_on:
      postgres: { condition: service_healthy }
    healthcheck:
      <<: *patience
      test: [CMD, dagster, api, grpc-health-check, -p, "4000"]

  webserver:
    <<: *platform
    command: [dagster-webserver, -h, 0.0.0.0, -p, "3000", -w, workspace.yaml]
    ports:
      - 127.0.0.1:3000:3000
    depends_on:
      code: { condition: service_healthy }
    healthcheck:
      <<: *patience
      test: [CMD, python, -c, "import urllib.request as u; u.urlopen('http://127.0.0.1:3000/server_info')"]

  daemon:
    <<: *platform
    command: [dagster-daemon, run, -w, workspace.yaml]
    depends_on:
      webserver: { condition: service_healthy }
    healthcheck:
      <<: *patience
      test: [CMD, dagster-daemon, liveness-check]

volumes:
  postgres:
  workspace:
