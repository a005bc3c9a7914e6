"""Remember column mappings."""

import sqlalchemy as sa
from alembic import op

revision = "0006"
down_revision = "0005"


def upgrade() -> None:
    op.create_table(
        "column_mappings",
        sa.Column(
            "import_id",
            sa.Integer(),
            autoincrement=False,
            nullable=False,
            comment="The import that they were given for; the newest holds",
        ),
        sa.Column(
            "header_key", sa.Text(), autoincrement=False, nullable=False, comment="A checksum of the whole header"
        ),
        sa.Column("header", sa.Text(), autoincrement=False, nullable=False, comment="The column's header"),
        sa.Column("field", sa.Text(), autoincrement=False, nullable=False, comment="What it holds, or ignore"),
        sa.PrimaryKeyConstraint("import_id", "header_key", "header"),
        comment="The columns named with --column, remembered for later files with the same header",
        sqlite_autoincrement=False,
        sqlite_with_rowid=False,
    )
