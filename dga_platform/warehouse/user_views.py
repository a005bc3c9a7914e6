"""Keeps the views that users have built on ours, and the rights that they gave, through an upgrade."""

from collections.abc import Collection, Iterator
from contextlib import contextmanager

import sqlalchemy as sa

from dga_platform.errors import UserError, one_line

# Each view that reads one of ours, however indirectly, after those that it reads.
_DEPENDENT_VIEWS = sa.text("""
    WITH RECURSIVE reader(oid, depth) AS (
        SELECT to_regclass(name)::oid, 0 FROM unnest(CAST(:ours AS text[])) AS name
        UNION
        SELECT rule.ev_class, depth + 1 FROM reader
        JOIN pg_depend ON refobjid = reader.oid AND classid = 'pg_rewrite'::regclass
        JOIN pg_rewrite AS rule ON rule.oid = objid AND rule.ev_class <> reader.oid
    )
    SELECT format('%I.%I', nspname, relname) AS name,
        CASE relkind WHEN 'm' THEN 'MATERIALIZED VIEW' ELSE 'VIEW' END AS kind,
        COALESCE(' WITH (' || array_to_string(reloptions, ', ') || ')', '') AS options,
        pg_get_viewdef(class.oid) AS query,
        quote_ident(pg_get_userbyid(relowner)) AS owner,
        ARRAY(
            SELECT CASE WHEN objsubid = 0
                THEN format('COMMENT ON %s %s IS %L', CASE relkind WHEN 'm' THEN 'MATERIALIZED VIEW' ELSE 'VIEW' END,
                    class.oid::regclass, description)
                ELSE format('COMMENT ON COLUMN %s.%I IS %L', class.oid::regclass, attname, description) END
            FROM pg_description LEFT JOIN pg_attribute ON attrelid = objoid AND attnum = objsubid
            WHERE objoid = class.oid AND classoid = 'pg_class'::regclass
        ) || ARRAY(SELECT pg_get_indexdef(indexrelid) FROM pg_index WHERE indrelid = class.oid) AS extras
    FROM (SELECT oid, MAX(depth) AS depth FROM reader GROUP BY oid HAVING MIN(depth) > 0) AS found
    JOIN pg_class AS class USING (oid)
    JOIN pg_namespace ON pg_namespace.oid = relnamespace
    WHERE relkind IN ('v', 'm')
    ORDER BY depth
""")
_GRANTS = sa.text("""
    SELECT format('GRANT %s ON %s TO %s%s', privilege_type, oid::regclass,
        CASE grantee WHEN 0 THEN 'PUBLIC' ELSE quote_ident(pg_get_userbyid(grantee)) END,
        CASE WHEN is_grantable THEN ' WITH GRANT OPTION' END)
    FROM pg_class, aclexplode(relacl)
    WHERE oid IN (SELECT to_regclass(name) FROM unnest(CAST(:names AS text[])) AS name) AND grantee <> relowner
""")


@contextmanager
def set_aside(connection: sa.Connection, ours: Collection[str]) -> Iterator[None]:
    """Inside an upgrade's transaction, so that a view which cannot be made again stops it and nothing is lost."""
    plan = _on_postgresql if connection.dialect.name == "postgresql" else _on_sqlite
    drops, restores = plan(connection, list(ours))
    _execute(connection, drops)
    yield
    _execute(connection, restores)


def _on_sqlite(connection: sa.Connection, ours: list[str]) -> tuple[list[str], list[str]]:
    """SQLite does not say what a view reads, and refuses to alter any table while some view is broken."""
    stored = connection.execute(sa.text("SELECT type, tbl_name, sql FROM sqlite_master ORDER BY type DESC")).all()
    names = [name for kind, name, _ in stored if kind == "view" and name not in ours]
    quote = connection.dialect.identifier_preparer.quote_identifier
    return [f"DROP VIEW {quote(name)}" for name in names], [sql for _, name, sql in stored if name in names]


def _on_postgresql(connection: sa.Connection, ours: list[str]) -> tuple[list[str], list[str]]:
    views = connection.execute(_DEPENDENT_VIEWS, {"ours": ours}).all()
    grants = connection.scalars(_GRANTS, {"names": ours + [view.name for view in views]}).all()
    restores = [
        statement
        for view in views
        for statement in (
            f"CREATE {view.kind} {view.name}{view.options} AS {view.query}",
            f"ALTER {view.kind} {view.name} OWNER TO {view.owner}",
            *view.extras,
        )
    ]
    return [f"DROP {view.kind} {view.name}" for view in reversed(views)], [*restores, *grants]


def _execute(connection: sa.Connection, statements: list[str]) -> None:
    for statement in statements:
        try:
            connection.exec_driver_sql(statement, execution_options={"no_parameters": True})
        except sa.exc.DBAPIError as error:
            raise UserError(
                f"the upgrade changed nothing, since it could not keep a view of yours: {statement.split(' AS ')[0]} "
                f"failed ({one_line(error)})"
            ) from error
