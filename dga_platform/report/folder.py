"""Puts pages in the report folder, so that a reader only ever meets whole pages and links that work."""

import shutil
from collections.abc import Iterable
from importlib.resources import files
from pathlib import Path

from filelock import FileLock

STATIC = "static"


def publish(folder: Path, pages: Iterable[tuple[str, str]], owned: str | None = None) -> None:
    """Write (relative path, HTML) pairs, which may come lazily, with the scripts and styles that they share.

    Nothing changes until every page is built. They then move into place in the order given, so give a page before
    those that link to it. Other pages in the sub-folder `owned` are left over from an earlier report, and are removed.
    """
    folder.mkdir(parents=True, exist_ok=True)
    staging = folder / ".building"
    with FileLock(folder / ".lock"):
        try:
            names = _stage(staging, pages)
            for name in names:
                (folder / name).parent.mkdir(exist_ok=True)
                (staging / name).replace(folder / name)
        finally:
            shutil.rmtree(staging, ignore_errors=True)
        if owned:
            for left_over in set((folder / owned).glob("*.html")) - {folder / name for name in names}:
                left_over.unlink()


def _stage(staging: Path, pages: Iterable[tuple[str, str]]) -> list[str]:
    names = []

    def write(name: str, content: bytes) -> None:
        (staging / name).parent.mkdir(parents=True, exist_ok=True)
        (staging / name).write_bytes(content)
        names.append(name)

    for shared in [*(files(__package__) / STATIC).iterdir(), files("plotly") / "package_data" / "plotly.min.js"]:
        write(f"{STATIC}/{shared.name}", shared.read_bytes())
    for name, html in pages:
        write(name, html.encode())
    return names
