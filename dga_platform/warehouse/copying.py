"""From a pilot's SQLite file to PostgreSQL."""

from contextlib import closing

import sqlalchemy as sa

from dga_platform.errors import UserError
from dga_platform.warehouse import catalog
from dga_platform.warehouse.backup import require_empty
from dga_platform.warehouse.bulk import read_in_parts
from dga_platform.warehouse.database import Transaction, Warehouse
from dga_platform.warehouse.migrate import upgrade


def copy_to(source: Warehouse, url: sa.URL) -> dict[str, int]:
    """The rows copied, by table: as of one moment, and all or nothing."""
    if source.is_postgresql:
        raise UserError("this warehouse is in PostgreSQL already; `dga db backup` and `dga db restore` move it")
    require_empty(url)
    with closing(Warehouse(url)) as target, source.snapshot() as reader, target.write() as writer:
        upgrade(writer)
        return {table.name: _copy(reader, writer, table) for table in catalog.METADATA.sorted_tables}


def _copy(reader: Transaction, writer: Transaction, table: sa.Table) -> int:
    writer.delete(table)
    if any(isinstance(column.type, sa.LargeBinary) for column in table.c):
        for row in reader.execute(sa.select(table)).mappings():
            writer.execute(table.insert().values(**row))
    else:
        writer.insert_all(table, read_in_parts(reader.connection, sa.select(table)))
    if (serial := table.autoincrement_column) is not None:
        # Past the newest id ever given, since a deleted row's may still be referred to.
        given = reader.connection.scalar(
            sa.text("SELECT seq FROM sqlite_sequence WHERE name = :name"), {"name": table.name}
        )
        writer.execute(
            sa.select(sa.func.setval(sa.func.pg_get_serial_sequence(table.name, serial.name), max(given or 0, 1)))
        )
    count = sa.select(sa.func.count()).select_from(table)
    if (copied := writer.scalar(count)) != reader.scalar(count):
        raise UserError(f"{table.name} did not arrive whole, so nothing was copied")
    return copied
