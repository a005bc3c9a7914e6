"""What keeps the results from being trusted. Each problem is told once, and shows until it is mended or dismissed."""

import getpass
from collections.abc import Collection, Mapping

import sqlalchemy as sa

from dga_platform.errors import UserError
from dga_platform.pipeline.notices.journal import append, now
from dga_platform.warehouse.database import Reader
from dga_platform.warehouse.tables.journal import OUTBOX, PROBLEMS
from dga_platform.workspace import Workspace

SETTINGS, REFUSED_FILE, MISPLACED_FILE = "settings", "refused file", "misplaced file"
FAILING_SOURCE, QUIET_SOURCE, UNSENT, HEARTBEAT = "failing source", "quiet source", "unsent", "heartbeat"
# `pipeline_health` works these out by itself. They are kept here only so that each is told once.
OF_STAGES = ("failed", "interrupted", "overdue")

Found = Mapping[tuple[str, str], str]  # messages, by kind and subject


def report(workspace: Workspace, kind: str, subject: str, message: str | None) -> None:
    """None says that it is mended."""
    _update(
        workspace, {(kind, subject): message} if message else {}, PROBLEMS.c.kind == kind, PROBLEMS.c.subject == subject
    )


def report_all(workspace: Workspace, kinds: Collection[str], found: Found) -> None:
    """Any other problem of these kinds is mended."""
    _update(workspace, found, PROBLEMS.c.kind.in_(kinds))


def dismiss(workspace: Workspace, subject: str, comment: str | None) -> str:
    """A dismissed problem comes back if it changes. A route's waiting messages are given up."""
    own = (PROBLEMS.c.subject == subject) & PROBLEMS.c.kind.not_in(OF_STAGES)
    with workspace.warehouse.write() as transaction:
        if not (kinds := [row.kind for row in transaction.rows(sa.select(PROBLEMS).where(own))]):
            raise UserError(f"{subject} has no problem that can be dismissed; `dga status` lists them")
        transaction.execute(PROBLEMS.update().where(own).values(is_dismissed=True))
        if UNSENT in kinds:
            transaction.delete(OUTBOX, OUTBOX.c.route == subject)
            transaction.delete(PROBLEMS, own, PROBLEMS.c.kind == UNSENT)
        said = {"event": "dismissed", "subject": subject, "author": getpass.getuser(), "message": comment}
        append(workspace, transaction, [said | {"cause": kind} for kind in kinds])
    return f"{subject}: {', '.join(kinds)} dismissed"


def _update(workspace: Workspace, found: Found, *scope: sa.ColumnElement[bool]) -> None:
    def stored(reader: Reader) -> Found:
        return {(row.kind, row.subject): row.message for row in reader.rows(sa.select(PROBLEMS).where(*scope))}

    if stored(workspace.warehouse) == found:
        return
    with workspace.warehouse.write() as transaction:
        transaction.lock("journal")
        known = stored(transaction)
        entries: list[dict[str, object]] = []
        for kind, subject in sorted({*known, *found}):
            own, message = (PROBLEMS.c.kind == kind, PROBLEMS.c.subject == subject), found.get((kind, subject))
            entry: dict[str, object] = {"cause": kind, "subject": subject, "message": message}
            if message is None:
                transaction.delete(PROBLEMS, *own)
                entries.append(entry | {"event": "mended"})
            elif (kind, subject) not in known:
                row = {"kind": kind, "subject": subject, "message": message, "since": now(), "is_dismissed": False}
                transaction.execute(PROBLEMS.insert().values(row))
                entries.append(entry | {"event": "problem", "is_news": True})
            elif message != known[kind, subject]:
                transaction.execute(PROBLEMS.update().where(*own).values(message=message, is_dismissed=False))
        append(workspace, transaction, entries)
