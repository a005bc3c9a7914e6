"""The inbox. Its files are only ever read: the warehouse remembers which have been dealt with."""

import hashlib
import logging
import time
from collections.abc import Collection, Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import sqlalchemy as sa

from dga_platform.intake.table import Table
from dga_platform.pipeline.inputs.import_log import Summary
from dga_platform.pipeline.inputs.imports import import_file, options_for, path_text
from dga_platform.warehouse.tables.intake import INBOX_FILES
from dga_platform.workspace import IMPORT_KINDS, Workspace

log = logging.getLogger(__name__)

_UNFINISHED = (".part", ".partial", ".filepart", ".crdownload", ".download", ".tmp", ".temp", ".swp", "~")
# A file that stops in the middle of a row is given this long to be finished. Then that row is rejected.
CUT_OFF_SECONDS = 3600


class _StillBeingWritten(Exception):
    pass


@dataclass(frozen=True)
class InboxFile:
    kind: str
    path: Path
    name: str
    size: int
    changed_ns: int

    @property
    def state(self) -> str:
        return f"{self.size} {self.changed_ns}"

    @property
    def age(self) -> float:
        return time.time() - self.changed_ns / 1e9

    def is_unchanged(self) -> bool:
        with suppress(OSError):
            now = self.path.stat()
            return (now.st_size, now.st_mtime_ns) == (self.size, self.changed_ns)
        return False


def waiting_files(workspace: Workspace, kinds: Collection[str]) -> list[InboxFile]:
    """New and changed files, oldest first, and refused files whose settings have changed."""
    dealt_with = {row.path: row.state for row in workspace.warehouse.rows(sa.select(INBOX_FILES))}
    waiting = [
        file
        for kind in kinds
        for file in _files(workspace, kind)
        if dealt_with.get(file.name) != file.state and dealt_with.get(file.name) != _refused_state(workspace, file)
    ]
    return sorted(waiting, key=lambda file: (file.changed_ns, file.name))


def load_inbox(workspace: Workspace, kinds: Collection[str]) -> list[Summary]:
    with workspace.warehouse.exclusive("inbox"):
        waiting = waiting_files(workspace, kinds)
        settle = workspace.settings.intake.settle_seconds
        time.sleep(max([0, *(settle - max(file.age, 0) for file in waiting)]))
        return [summary for file in waiting if (summary := _load(workspace, file))]


def refused_files(workspace: Workspace) -> dict[str, str]:
    """Why each was refused, for those that are still there."""
    refused = workspace.warehouse.rows(sa.select(INBOX_FILES).where(INBOX_FILES.c.problem.is_not(None)))
    there = {file.name for kind in IMPORT_KINDS for file in _files(workspace, kind)} if refused else set()
    return {f"inbox/{row.path}": row.problem for row in refused if row.path in there}


def misplaced_files(workspace: Workspace) -> list[str]:
    """Those outside the folders of the five kinds."""
    return [f"inbox/{file.name}" for file in _files(workspace, "") if Path(file.name).parts[0] not in IMPORT_KINDS]


def _files(workspace: Workspace, kind: str) -> Iterator[InboxFile]:
    for path in (workspace.inbox / kind).rglob("*"):
        within = path.relative_to(workspace.inbox)
        if any(part.startswith((".", "~$")) for part in within.parts) or path.name.lower().endswith(_UNFINISHED):
            continue
        with suppress(OSError):  # It may have gone since it was listed.
            if path.is_file():
                status = path.stat()
                yield InboxFile(kind, path, path_text(within), status.st_size, status.st_mtime_ns)


def _refused_state(workspace: Workspace, file: InboxFile) -> str:
    return (
        f"{file.state} {hashlib.sha256(options_for(workspace, file.path).model_dump_json().encode()).hexdigest()[:12]}"
    )


def _load(workspace: Workspace, file: InboxFile) -> Summary | None:
    def verify(table: Table) -> None:
        if not file.is_unchanged() or (file.age < CUT_OFF_SECONDS and table.is_cut_off()):
            raise _StillBeingWritten

    folder = "/".join(file.path.relative_to(workspace.inbox / file.kind).parts[:-1][:1])
    try:
        if not file.is_unchanged():
            raise _StillBeingWritten
        summary = import_file(workspace, file.kind, file.path, folder_unit=folder, verify=verify)
    except _StillBeingWritten:
        log.warning("inbox/%s is still being written, and is left for a later run", file.name)
        return None
    except sa.exc.OperationalError:
        raise  # The warehouse is at fault, not the file.
    except Exception as error:  # Whatever one file does, the others are loaded.
        is_lasting = not isinstance(error.__cause__ or error, OSError)
        log.warning("inbox/%s was not loaded: %s", file.name, error)
        _remember(workspace, file, _refused_state(workspace, file) if is_lasting else "to be tried again", str(error))
        return None
    log.info("\n".join(summary.lines()))
    _remember(workspace, file, file.state, None)
    return summary


def _remember(workspace: Workspace, file: InboxFile, state: str, problem: str | None) -> None:
    with workspace.warehouse.write() as transaction:
        transaction.delete(INBOX_FILES, INBOX_FILES.c.path == file.name)
        transaction.execute(INBOX_FILES.insert().values(path=file.name, state=state, problem=problem))
