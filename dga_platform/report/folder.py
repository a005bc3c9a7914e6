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


Page = tuple[str, str | Draft]  # its relative path, and its text


def write_folder(folder: Path, pages: Iterable[Page], owned: str | None = None) -> None:
    """Write the pages, which may come lazily, with the scripts and styles that they share.

    Nothing changes until every page is built. They then move into place in the order given, so give a page before
    those that link to it. Other pages in the sub-folder `owned` are left over from an earlier report, and are removed.
    """
    folder.mkdir(parents=True, exist_ok=True)
    staging = folder / ".building"
    with FileLock(folder / ".lock"):
        known = _known_fingerprints(folder)
        try:
            staging.mkdir(exist_ok=True)
            wanted, staged = set(), {}
            for number, (name, page) in enumerate(itertools.chain(_shared_files(), pages)):
                wanted.add(name)
                if isinstance(page, Draft) and known.get(name) == _marks(page, folder / name):
                    continue
                built = staged[name] = staging / str(number)
                built.write_bytes((page.build() if isinstance(page, Draft) else page).encode())
                known[name] = _marks(page, built) if isinstance(page, Draft) else None
            left_over = {f"{owned}/{path.name}" for path in folder.glob(f"{owned}/*.html")} - wanted if owned else set()
            staged[FINGERPRINTS] = staging / FINGERPRINTS
            staged[FINGERPRINTS].write_text(json.dumps({name: known[name] for name in known.keys() - left_over}))
            for parent in {(folder / name).parent for name in staged}:
                parent.mkdir(exist_ok=True)
            for name, built in staged.items():
                built.replace(folder / name)
        finally:
            shutil.rmtree(staging, ignore_errors=True)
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
