import pandas as pd
import sqlalchemy as sa

from dga_platform.intake.readings import READING_FILES, reading_batches
from dga_platform.intake.settings import ReadOptions
from dga_platform.intake.table import open_table
from dga_platform.pipeline.inputs.imports import import_file


def write(folder, content, name="file.csv", encoding="utf-8"):
    path = folder / name
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content.encode(encoding))
    return path


def read(path, **options):
    """The readings of a file and its rejected rows, without a warehouse."""
    table = open_table(path, READING_FILES, ReadOptions(**options))
    rows = pd.concat(reading_batches(table, options.get("unit"), path.stem))
    good = rows[rows["problem"].isna()].sort_values(["unit_id", "sampled_at"], kind="stable", ignore_index=True)
    bad = rows[rows["problem"].notna()]
    return good, dict(zip(bad["line"], bad["problem"], strict=True))


def listed(frame, *columns):
    """Rows as plain tuples, with None for what is missing and times as text."""
    plain = frame[list(columns)].astype(object).where(frame[list(columns)].notna(), None)
    return [tuple(str(cell) if isinstance(cell, pd.Timestamp) else cell for cell in row) for row in plain.to_numpy()]


def load(workspace, content, name="file.csv", kind="readings", dry_run=False, **options):
    return import_file(workspace, kind, write(workspace.home, content, name), ReadOptions(**options), dry_run=dry_run)


def counts(summary):
    return tuple(summary.counts[name] for name in ("added", "known", "corrected", "rejected"))


def stored(workspace, table, *columns):
    order = table.primary_key.columns or table.c[columns]
    return listed(workspace.warehouse.read(sa.select(table).order_by(*order)), *columns)
