"""The data dictionary, from the declarations."""

import sqlalchemy as sa

from dga_platform.warehouse import catalog

_TYPE_NAMES = (
    (sa.Boolean, "boolean"),
    (sa.Integer, "integer"),
    (sa.Float, "number"),
    (sa.DateTime, "instant"),
    (sa.Date, "day"),
    (sa.JSON, "JSON"),
    (sa.types.TypeEngine, "text"),
)
_INTRODUCTION = """\
# Tables

The published tables and views, the same on SQLite and PostgreSQL. Any other table in the warehouse is internal and
may change. A day is a calendar day in the workspace's time zone; SQLite holds it as `YYYY-MM-DD`. An instant is in UTC.
Key columns are in bold, and `?` marks a column that may be NULL. [sql/examples](../sql/examples) has sample queries.

`dga db dictionary` writes this page, and PostgreSQL shows the same text as comments.
"""


def data_dictionary() -> str:
    tables = catalog.published()
    lines = [_INTRODUCTION, " · ".join(f"[{table.name}](#{table.name})" for table in tables)]
    for table in tables:
        lines += ["", f"## {table.name}", "", f"{table.comment}.", "", "| Column | Type | Meaning |", "|---|---|---|"]
        for column in table.c:
            name = f"**{column.name}**" if column.primary_key else column.name
            kind = next(word for sql_type, word in _TYPE_NAMES if isinstance(column.type, sql_type))
            meaning = str(column.comment).replace("|", "\\|")
            lines.append(f"| {name} | {kind}{'?' if column.nullable else ''} | {meaning} |")
    return "\n".join(lines) + "\n"
