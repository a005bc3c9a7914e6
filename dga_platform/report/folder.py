"""Puts pages in the report folder, so that a reader only ever meets whole pages and links that work."""

import hashlib
import itertools
import json
import shutil
from collections.abc import Callable, Iterable, Iterator
from importlib.resources import files
from pathlib import Path
from typing import NamedTuple

from filelock import FileLock

STATIC = "static"
FINGERPRINTS = ".fingerprints.json"


class Draft(NamedTuple):
    """A page that is built only if the one in the folder has another fingerprint."""

    fingerprint: str
    build: Callable[[], str]


class Built(NamedTuple):
    file: Path | None  # None if the page in the folder is still right
    marks: str | None


Page = tuple[str, str | Draft | Built]  # its relative path, and its text


class Staging:
    """Builds pages out of a reader's sight, in any process. Make and use one only while `write_folder` takes pages."""

    def __init__(self, folder: Path) -> None:
        self.folder, self.hidden, self.known = folder, folder / ".building", _known_fingerprints(folder)

    def build(self, name: str, page: str | Draft | Built) -> Built:
        if isinstance(page, Built):
            return page
        if isinstance(page, Draft) and self.known.get(name) == _marks(page, self.folder / name):
            return Built(None, self.known[name])
        file = self.hidden / hashlib.sha256(name.encode()).hexdigest()[:32]
        file.write_bytes((page.build() if isinstance(page, Draft) else page).encode())
        return Built(file, _marks(page, file) if isinstance(page, Draft) else None)


def write_folder(folder: Path, pages: Iterable[Page], owned: str | None = None) -> None:
    """Write the pages, which may come lazily, with the scripts and styles that they share.

    Nothing changes until every page is built. They then move into place in the order given, so give a page before
    those that link to it. Other pages in the sub-folder `owned` are left over from an earlier report, and are removed.
    """
    folder.mkdir(parents=True, exist_ok=True)
    with FileLock(folder / ".lock"):
        staging = Staging(folder)
        try:
            staging.hidden.mkdir(exist_ok=True)
            built = {name: staging.build(name, page) for name, page in itertools.chain(_shared_files(), pages)}
            left_over = {f"{owned}/{path.name}" for path in folder.glob(f"{owned}/*.html") if owned} - built.keys()
            known = staging.known | {name: page.marks for name, page in built.items()}
            kept = json.dumps({name: known[name] for name in known.keys() - left_over})
            built[FINGERPRINTS] = staging.build(FINGERPRINTS, kept)
            for parent in {(folder / name).parent for name in built}:
                parent.mkdir(exist_ok=True)
            for name, page in built.items():
                if page.file:
                    page.file.replace(folder / name)
        finally:
            shutil.rmtree(staging.hidden, ignore_errors=True)
        for name in left_over:
            (folder / name).unlink()


def _shared_files() -> Iterator[Page]:
    for shared in [*(files(__package__) / STATIC).iterdir(), files("plotly") / "package_data" / "plotly.min.js"]:
        content = shared.read_bytes()
        yield f"{STATIC}/{shared.name}", Draft(hashlib.sha256(content).hexdigest(), content.decode)


def _marks(page: Draft, path: Path) -> str:
    """With the file's size and time, so that one which was lost, changed or half published is built again."""
    found = path.stat() if path.exists() else None
    return f"{page.fingerprint} {found and found.st_size} {found and found.st_mtime_ns}"


def _known_fingerprints(folder: Path) -> dict[str, str | None]:
    """Without them, every page is built."""
    try:
        return json.loads((folder / FINGERPRINTS).read_bytes())
    except (FileNotFoundError, ValueError):
        return {}
