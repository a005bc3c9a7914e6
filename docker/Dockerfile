# Build from the repository's root: docker build -f docker/Dockerfile .
# This Debian release's PostgreSQL client is 15, as the server in compose.yaml is.
FROM python:3.11-slim-bookworm

# pg_dump, pg_restore and psql, for `dga db backup` and `dga db restore`
RUN apt-get update \
    && apt-get install -y --no-install-recommends postgresql-client \
    && rm -rf /var/lib/apt/lists/*

# Name PyTorch's CPU index here to leave out several gigabytes of GPU libraries.
ARG PIP_EXTRA_INDEX_URL=
COPY pyproject.toml requirements.lock README.md /src/
COPY dga_platform /src/dga_platform
COPY sql /src/sql
RUN pip install --no-cache-dir --constraint /src/requirements.lock '/src[dask]' && rm -r /src

ENV DGA_HOME=/var/lib/dga DGA_RUN_LOGS=/var/lib/dga/run-logs DAGSTER_HOME=/opt/dagster DAGSTER_DISABLE_TELEMETRY=1
RUN useradd --create-home --uid 1000 dga && install -d -o dga -g dga "$DGA_HOME" "$DAGSTER_HOME"
COPY docker/dagster.yaml docker/workspace.yaml /opt/dagster/
USER dga
WORKDIR /opt/dagster
CMD ["dga", "--help"]
