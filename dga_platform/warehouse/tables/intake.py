"""Input, as received. Each kind has a table of current rows and one of the rows that corrections replaced."""

import sqlalchemy as sa

from dga_platform.corrections import ACTIONS
from dga_platform.gases import GASES
from dga_platform.quantities import QUANTITIES
from dga_platform.warehouse.schema import (
    BIG_INTEGER,
    DAY,
    INSTANT,
    INTEGER,
    NUMBER,
    TEXT,
    Column,
    column,
    gas_columns,
    like,
    table,
    unit_id,
)


def _provenance() -> list[Column]:
    return [
        column("import_id", INTEGER, "The import that brought it"),
        column("row_id", BIG_INTEGER, "Rises with each version stored"),
        column("inherited", INTEGER, "A bit for each value that a correction left blank and took from before"),
    ]


def _superseded(current: sa.Table) -> sa.Table:
    columns = like(current)
    for each in columns:
        each.primary_key = each.primary_key or each.name == "row_id"
    description = f"Earlier versions of rows of {current.name}, which a correction replaced"
    return table(f"superseded_{current.name}", description, *columns, published=True)


READINGS = table(
    "readings",
    "Each current reading, as received",
    unit_id(),
    column("sampled_at", INSTANT, "When the oil was sampled, by the device's clock", key=True),
    column("source", TEXT, "monitor or lab", key=True, allowed=("monitor", "lab")),
    *gas_columns(
        "Dissolved {gas}; empty if not measured; if below the detection limit, half that limit, or 0 if none was given",
        (*GASES, "o2", "n2", "h2o"),
    ),
    column("below_limit", TEXT, "The gases below the detection limit, joined by |, as in h2|c2h2<0.5", optional=True),
    column("device_flags", TEXT, "Each value that a device flagged, joined by |, as in h2=0 invalid", optional=True),
    column("quality", TEXT, "Why the device distrusts the whole reading; empty if it does not", optional=True),
    column("received_at", INSTANT, "When the platform received it"),
    *_provenance(),
    published=True,
)
# Without it, finding a monitored unit's few lab samples would read all its readings.
_IS_LAB = sa.text("source = 'lab'")
sa.Index("lab_readings", *READINGS.c["source", "unit_id", "sampled_at"], sqlite_where=_IS_LAB, postgresql_where=_IS_LAB)

MEASUREMENTS = table(
    "measurements",
    "Each current value that is no dissolved gas: oil tests, composite gas, load and oil temperature",
    *like(READINGS, "unit_id", "sampled_at", "source"),
    column("quantity", TEXT, "What was measured", key=True, allowed=tuple(QUANTITIES)),
    column("value", NUMBER, "In the quantity's unit; if below the detection limit, half that limit"),
    *_provenance(),
    published=True,
)

SAMPLE_DETAILS = table(
    "sample_details",
    "What came with a reading in words",
    *like(READINGS, "unit_id", "sampled_at", "source"),
    column("lab", TEXT, "The lab's name", optional=True),
    column("sample_number", TEXT, "The lab's number for the sample or its report", optional=True),
    column("comment", TEXT, "The lab's comment", optional=True),
    *_provenance(),
    published=True,
)

UNITS = table(
    "units",
    "The unit registry",
    unit_id(),
    column("site", TEXT, "Where it stands", optional=True),
    column("kv", NUMBER, "Rated voltage", unit="kV", optional=True),
    column("commissioned_on", DAY, "When it entered service; gives its age on any day", optional=True),
    column("oil_mass_t", NUMBER, "Oil mass", unit="t", optional=True),
    column("preservation", TEXT, "sealed or breathing", optional=True),
    column("fluid", TEXT, "mineral, silicone, or one of the esters", optional=True),
    column("tap_changer", TEXT, "none, separate, vacuum or communicating", optional=True),
    column("criticality", INTEGER, "1 (least) to 5 (most)", optional=True),
    *_provenance(),
    column("kind", TEXT, "The kind of compartment, where its name does not say", optional=True),
    published=True,
)

EVENTS = table(
    "events",
    "Logged maintenance",
    unit_id(),
    column("day", DAY, "When it was done", key=True),
    column("event", TEXT, "What was done, such as degassing, repair, inspection or retired", key=True),
    column("comment", TEXT, "Free text", optional=True),
    *_provenance(),
    column("covers_through", DAY, "For `dga clear`, the newest day of readings that was seen", optional=True),
    column("author", TEXT, "Who says so", optional=True),
    column("finding", TEXT, "The fault that an inspection or a repair found", optional=True),
    published=True,
)

CORRECTIONS = table(
    "corrections",
    "What people have put right. Stages apply it as they read; the raw rows stay as they came",
    column("correction_id", BIG_INTEGER, "Rises with each correction", serial=True),
    column("action", TEXT, "rename or merge a unit; exclude, reassign or annotate a sample", allowed=ACTIONS),
    unit_id(key=False),
    column("day", DAY, "The sample's day", optional=True),
    column("sampled_at", INSTANT, "One result of that day; empty for all", optional=True),
    column("source", TEXT, "The sample's source: monitor or lab", optional=True),
    column("to_unit", TEXT, "The new name, or the unit that the sample is from", optional=True),
    column("author", TEXT, "Who says so"),
    column("reason", TEXT, "Why; for annotate, the remark"),
    column("recorded_at", INSTANT, "When it was recorded"),
    column("import_id", INTEGER, "The number that `dga import --undo` takes"),
    column("undone_at", INSTANT, "When it was taken back", optional=True),
    published=True,
)

FAULT_CASES = table(
    "fault_cases",
    "Labelled cases",
    column("case_id", TEXT, "A checksum of the five gases, the unit and the day", key=True),
    *gas_columns("Dissolved {gas}"),
    column("fault", TEXT, "The fault's code, or for a merged class several joined by /, as in T1/T2"),
    column("unit_id", TEXT, "The oil compartment, if known", optional=True),
    column("sampled_on", DAY, "When the oil was sampled; a case without a day counts as always known", optional=True),
    column("source", TEXT, "Who published or labelled it", optional=True),
    *_provenance(),
    published=True,
)

SUPERSEDED = {
    current.name: _superseded(current)
    for current in (READINGS, MEASUREMENTS, SAMPLE_DETAILS, UNITS, EVENTS, FAULT_CASES)
}

UNIT_SOURCES = table(
    "unit_sources",
    "The units that have readings, and from which sources",
    *like(READINGS, "unit_id", "source"),
    column("sampled_at", INSTANT, "The newest reading"),
)

IMPORTS = table(
    "imports",
    "Each file loaded, and each poll or pull that brought something new",
    column("import_id", BIG_INTEGER, "The number that `dga import --undo` takes", serial=True),
    column("kind", TEXT, "readings, cases, units, events, corrections or meters"),
    column("file", TEXT, "The file's path, or the name of the SQL source or poll"),
    column("imported_at", INSTANT, "When it was loaded"),
    column("undone_at", INSTANT, "When it was taken back", optional=True),
    column("added", BIG_INTEGER, "Rows that were new"),
    column("known", BIG_INTEGER, "Rows that were already stored"),
    column("corrected", BIG_INTEGER, "Rows that replaced a stored row"),
    column("rejected", BIG_INTEGER, "Rows that were not loaded"),
    column("checksum", TEXT, "Of the file's bytes and how they were read", optional=True),
    column("header_checksum", TEXT, "Of its header, to recognise later files from the same source", optional=True),
    column("date_order", TEXT, "day-first or month-first, where that mattered", optional=True),
    published=True,
    indexes=[["checksum"], ["header_checksum"]],
)

COLUMN_MAPPINGS = table(
    "column_mappings",
    "The columns named with --column, remembered for later files with the same header",
    column("import_id", INTEGER, "The import that they were given for; the newest holds", key=True),
    column("header_key", TEXT, "A checksum of the whole header", key=True),
    column("header", TEXT, "The column's header", key=True),
    column("field", TEXT, "What it holds, or ignore"),
    published=True,
)

IMPORT_REPEATS = table(
    "import_repeats",
    "Runs of stored rows that a later import also held, and which therefore outlive an undo of the first",
    column("import_id", INTEGER, "The later import"),
    column("first_row_id", BIG_INTEGER, "The first row of the run"),
    column("last_row_id", BIG_INTEGER, "Its last row"),
    column("inherited", INTEGER, "A bit for each value that the later import left blank"),
    indexes=[["import_id"]],
)

REJECTED_ROWS = table(
    "rejected_rows",
    "Input rows that were not loaded",
    column("import_id", INTEGER, "The import that first met the row"),
    column("file", TEXT, "The file's path, or the name of the SQL source"),
    column("sheet", TEXT, "The sheet, in a workbook", optional=True),
    column("line", BIG_INTEGER, "The line or row, counted from 1"),
    column("reason", TEXT, "What is wrong with it"),
    column("content", TEXT, "Its cells, up to 2,000 characters"),
    published=True,
    indexes=[["file"]],
)

INBOX_FILES = table(
    "inbox_files",
    "What became of each file in the inbox",
    column("path", TEXT, "Its path within the inbox", key=True),
    column("state", TEXT, "Its size and time of change when it was read; for a refused file also the settings"),
    column("problem", TEXT, "Why it was refused; empty if it was loaded", optional=True),
    published=True,
)

DEVICE_STATES = table(
    "device_states",
    "How each day's last poll of each device went",
    unit_id(),
    column("day", DAY, "The day of the poll", key=True),
    column("device", TEXT, "The device's name", key=True),
    column("problem", TEXT, "Why the poll failed; empty if it succeeded", optional=True),
    published=True,
    indexes=[["device", "day"]],
)
