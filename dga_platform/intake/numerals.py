"""Numbers and gas concentrations as people write them."""

import math
import re
import unicodedata
from dataclasses import dataclass, field

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from dga_platform.errors import UserError
from dga_platform.intake.grid import is_filled, matches
from dga_platform.intake.words import plain

UNSAVED_FORMULA = "#FORMULA"
_NOT_MEASURED = {"", "na", "nan", "null", "none", "nm", "nt", "notmeasured", "nottested", "missing", "未测", "未检测"}
_NOT_DETECTED = {"nd", "bdl", "bld", "lod", "loq", "dl", "mdl", "notdetected", "nil", "trace", "未检出", "痕量"}
_NOT_DETECTED |= {"nodetectado", "naodetectado", "nondetecte", "nn", "nichtnachweisbar", "отс", "необн", "ttd"}
_NUMBER = {
    mark: re.compile(
        rf"[+-]?(?:(?:[1-9]\d{{0,2}}(?:[{group} '’]\d{{3}})+|\d+)(?:[{mark}]\d*)?|[{mark}]\d+)(?:e[+-]?\d+)?"
    )
    for mark, group in (".,", ",.")
}
_BOUND = re.compile(r"'?(?P<sign>[<>]=?|[≤≥])?\s*(?P<number>.*?)\s*(?:ppm|[μu]l/l|kv|mva|kg|%)?", re.S)
_EITHER_WAY = r"^[<>≤≥+\- ]*[1-9]\d{0,2}MARK\d{3}(?:\D*)$"


@dataclass
class DecimalEvidence:
    """What a file's numbers show about its decimal mark. "12,5" settles it; "1,250" needs it settled."""

    settled: set[str] = field(default_factory=set)
    doubtful: dict[str, tuple[int, str]] = field(default_factory=dict)

    def add(self, cells: pa.Array, lines: np.ndarray) -> None:
        for mark, other in (".,", ",."):
            if mark in self.settled or not pc.any(pc.match_substring(cells, mark)).as_py():
                continue
            doubtful = matches(cells, _EITHER_WAY.replace("MARK", f"[{mark}]"))
            if (matches(cells, rf"^[<>≤≥+\- ]*[\d\pZ{other}]*[{mark}]\d+[^.,]*$") & ~doubtful).any():
                self.settled.add(mark)
            elif matches(cells, rf"^\d{{1,3}}(?:[{mark}]\d{{3}}){{2,}}$").any():
                self.settled.add(other)
            elif doubtful.any():
                first = int(doubtful.argmax())
                self.doubtful.setdefault(mark, (int(lines[first]), cells[first].as_py()))

    def mark(self, separator: str | None) -> str:
        if len(self.settled) == 1:
            return next(iter(self.settled))
        # A point is taken as decimal unless something hints at a continental file.
        suspects = ",." if separator == ";" or self.settled else ","
        for mark in suspects:
            if mark in self.doubtful:
                line, text = self.doubtful[mark]
                raise UserError(
                    f"{text!r} on line {line} may have a decimal or a thousands mark;"
                    " say which with --decimal point or --decimal comma (decimal in dga.toml)"
                )
        return "."


@dataclass
class Numbers:
    values: np.ndarray
    """NaN where not measured or unreadable; the limit itself where below one; 0 where not detected."""
    is_below_limit: np.ndarray
    is_unreadable: np.ndarray


def read_numbers(cells: pa.Array, mark: str) -> Numbers:
    below, unreadable = np.zeros(len(cells), bool), np.zeros(len(cells), bool)
    is_plain = matches(cells, rf"^-?[0-9]{{1,18}}(?:[{mark}][0-9]+)?$")
    simple = cells if is_plain.all() else pc.if_else(is_plain, cells, None)
    simple = simple if mark == "." else pc.replace_substring(simple, mark, ".")
    values = pc.cast(simple, pa.float64()).to_numpy(zero_copy_only=False, writable=True)
    others = is_filled(cells) & ~is_plain
    if others.any():
        coded = cells.filter(others).dictionary_encode()
        read = np.array([_read_one(text, mark) for text in coded.dictionary.to_pylist()])[coded.indices.to_numpy()]
        values[others], below[others], unreadable[others] = read.T
    return Numbers(values, below, unreadable)


def _read_one(text: str, mark: str) -> tuple[float, bool, bool]:
    text = unicodedata.normalize("NFKC", text).lower().replace("−", "-")
    if plain(text) in _NOT_MEASURED:
        return math.nan, False, text != "#n/a" and any(sign in text for sign in "#<>")  # Excel saves ### if too narrow
    if plain(text) in _NOT_DETECTED:
        return 0.0, True, False
    if len(text) < 50 and (parts := _BOUND.fullmatch(text)):
        # The file's mark is tried first. The other fits only what cannot be misread, such as a stray "12,5".
        for decimal, group in (".,", ",.") if mark == "." else (",.", ".,"):
            if _NUMBER[decimal].fullmatch(parts["number"]):
                value = float(re.sub(f"[{group} '’]", "", parts["number"]).replace(decimal, "."))
                if math.isfinite(value):
                    return value, (parts["sign"] or " ")[0] in "<≤", False
    return math.nan, False, True


def limit_text(limit: float) -> str:
    """What follows a gas's name in `below_limit`: nothing if the file gave no limit."""
    return f"<{limit:g}" if limit else ""
