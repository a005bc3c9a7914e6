"""What the platform records about its own work."""

from dga_platform.warehouse.schema import (
    BIG_INTEGER,
    BYTES,
    DAY,
    FLAG,
    INSTANT,
    INTEGER,
    JSON,
    TEXT,
    column,
    like,
    table,
    view,
)

WAREHOUSE_STATE = table(
    "warehouse_state",
    "Single facts about this warehouse, such as its time zone",
    column("name", TEXT, "The fact's name", key=True),
    column("value", TEXT, "Its value"),
)

CHANGES = table(
    "changes",
    "What each import, correction or undo touched, so that runs can redo it",
    column("change_id", BIG_INTEGER, "Rises in the order of commit", serial=True),
    column("kind", TEXT, "Input: readings, events, units, cases or meters. Or screening, verdicts, or a model's name"),
    column("unit_id", TEXT, "The unit touched; empty for all", optional=True),
    column("first_day", DAY, "The first day touched; empty for undated input", optional=True),
    column("source", TEXT, "For readings, monitor or lab. There is then a row for each year touched", optional=True),
    indexes=[["kind", "change_id"]],
)

STAGE_DAYS = table(
    "stage_days",
    "The days that each stage has finished",
    column("asset", TEXT, "The stage", key=True),
    column("day", DAY, "The as-of day", key=True),
    column("change_id", BIG_INTEGER, "The newest change that the stage had seen"),
    column("is_stale", FLAG, "Whether late or corrected data has touched the day since"),
)

STAGE_RUNS = table(
    "stage_runs",
    "The latest attempt at each stage",
    column("asset", TEXT, "The stage", key=True),
    column("graph", TEXT, "Its asset graph: transformers or meters"),
    column("first_day", DAY, "The first day attempted"),
    column("last_day", DAY, "The last day attempted"),
    column("started_at", INSTANT, "When the attempt began"),
    column("outcome", TEXT, "running (or killed while running), succeeded, failed or stopped"),
    column("error", TEXT, "Why it failed", optional=True),
)

PIPELINE_HEALTH = view(
    "pipeline_health",
    "Whether each stage's tables can be relied on; and a row for each file, source, route or setting with a problem",
    *like(STAGE_RUNS, "asset", "graph"),
    column("newest_day", DAY, "The newest day that it has finished", optional=True),
    *like(STAGE_RUNS, "started_at", "outcome", "error"),
    column(
        "problem",
        TEXT,
        "failed; interrupted (running for 6 hours); overdue (not run for 36 hours); behind (readings are over 2 days "
        "newer); late data (finished days await a rerun); settings, refused file, misplaced file, failing source, "
        "quiet source, unsent or heartbeat; empty if there is none",
        optional=True,
    ),
)

QUALITY_RESULTS = table(
    "quality_results",
    "The outcome of each Great Expectations check, per stage and day",
    column("day", DAY, "The as-of day", key=True),
    column("asset", TEXT, "The stage", key=True),
    column("expectation", TEXT, "What was expected, and of which table", key=True),
    column("passed", FLAG, "Whether every row met it"),
    column("failing_rows", INTEGER, "Rows that did not; a row of earlier history counts on the run's first day"),
    column("checked_rows", INTEGER, "The rows in the newest check", optional=True),
    published=True,
)

QUARANTINED_ROWS = table(
    "quarantined_rows",
    "Rows that a quality gate held back while the rest was stored",
    column("day", DAY, "The as-of day"),
    column("asset", TEXT, "The stage"),
    column("unit_id", TEXT, "The row's unit, if it has one", optional=True),
    column("expectation", TEXT, "The expectation that it failed"),
    column("content", TEXT, "The row, as JSON"),
    published=True,
    indexes=[["asset", "day"]],
)

MODELS = table(
    "models",
    "Each trained version of each model",
    column("name", TEXT, "The model", key=True),
    column("version", TEXT, "The cut-off and the start of a checksum of the settings and the stored file", key=True),
    column("trained_through", DAY, "The last day whose data it saw"),
    column("settings", JSON, "The settings it was trained with"),
    column("metrics", JSON, "How it scored on held-out data, and why it was chosen"),
    column("is_current", FLAG, "False once a retrained version for the same cut-off has replaced it"),
    column("trained_at", INSTANT, "When it was trained"),
    published=True,
)

MODEL_FILES = table(
    "model_files",
    "The stored models, in formats that execute nothing on load",
    column("file_id", BIG_INTEGER, "Row number", serial=True),
    column("name", TEXT, "The model"),
    column("version", TEXT, "Its version"),
    column("change_id", BIG_INTEGER, "The newest change that its training data held"),
    column("sha256", TEXT, "The content's checksum"),
    column("content", BYTES, "The file"),
    indexes=[["name", "version"]],
)
