"""Writes the next migration from the difference between the table declarations and the migrations so far.

python tools/new_migration.py "What it is for"

It compares on a throw-away PostgreSQL, since SQLite keeps no comments. Read the result, and add what stored rows need.
"""

import re
import subprocess
import sys
import textwrap
from pathlib import Path

import sqlalchemy as sa
from alembic import command
from alembic.autogenerate import produce_migrations, render_python_code
from alembic.migration import MigrationContext
from alembic.operations import ops

from dga_platform.warehouse import catalog
from dga_platform.warehouse.database import warehouse_url
from dga_platform.warehouse.migrate import SQL_FOLDER, alembic_config
from dga_platform_tests.postgres import Cluster

TEMPLATE = '''"""{message}."""

import sqlalchemy as sa
from alembic import op
from sqlalchemy.dialects import sqlite

revision = "{revision}"
down_revision = "{previous}"


def upgrade() -> None:
{structure}
'''


def differences() -> list[ops.MigrateOperation]:
    cluster = Cluster()
    try:
        with sa.create_engine(warehouse_url(Path(), cluster.new_database())).begin() as connection:
            command.upgrade(alembic_config(connection), "head")
            found = produce_migrations(MigrationContext.configure(connection), catalog.METADATA).upgrade_ops.ops
    finally:
        cluster.remove()
    return [step for each in found for step in getattr(each, "ops", [each])]


def is_comment(step: ops.MigrateOperation) -> bool:
    if isinstance(step, ops.AlterColumnOp):
        return step.modify_type is None and step.modify_nullable is None
    return isinstance(step, ops.CreateTableCommentOp)


def as_code(steps: list[ops.MigrateOperation]) -> str:
    code = re.sub(r"^ *#.*$", "", render_python_code(ops.UpgradeOps(steps)), flags=re.MULTILINE)
    return re.sub(
        r"(info=\{.*?\}|existing_comment=(['\"]).*?\2(?=[,)\n]))," + r"|,\s*autoincrement=False(?=\))", "", code
    ).strip("\n")


def main(message: str) -> None:
    steps = differences()
    if not steps:
        sys.exit("The migrations already match the declarations.")
    structure = as_code([step for step in steps if not is_comment(step)])
    if comments := [step for step in steps if is_comment(step)]:
        structure += "\n    if op.get_bind().dialect.supports_comments:\n" + textwrap.indent(as_code(comments), "    ")
    folder = SQL_FOLDER / "migrations" / "versions"
    previous = max(path.name[:4] for path in folder.glob("0*.py"))
    revision = f"{int(previous) + 1:04}"
    path = folder / f"{revision}_{re.sub(r'[^a-z0-9]+', '_', message.lower())}.py"
    path.write_text(
        TEMPLATE.format(message=message, revision=revision, previous=previous, structure=structure), "utf-8"
    )
    for tidy in (["check", "--quiet", "--fix"], ["format", "--quiet"]):
        subprocess.run([sys.executable, "-m", "ruff", *tidy, path.resolve()], check=True)
    print(path)


if __name__ == "__main__":
    main(sys.argv[1])
