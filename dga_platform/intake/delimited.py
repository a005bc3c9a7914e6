"""CSV and TSV files."""

import csv
import re
from collections import Counter
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import TextIO

import chardet
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from dga_platform.errors import UserError
from dga_platform.intake.grid import MAX_LINE_CHARACTERS, Block, Sheet

BLOCK_CHARACTERS = 6_000_000
HEAD_BYTES = 1 << 20
MAX_LINES_IN_A_CELL = 50
SEPARATORS = {",": "commas", ";": "semicolons", "\t": "tabs", "|": "bars"}


def delimited_sheet(path: Path, encoding: str | None, recognised: Callable[[list[str]], int]) -> Sheet:
    """`recognised` counts the known headers in a row: the separator is the one that reveals the most."""
    sample = _sample(path)
    is_guess = not encoding and not sample.isascii()
    encoding = encoding or chardet.detect(sample, max_bytes=len(sample), prefer_superset=True)["encoding"]
    if encoding is None:
        raise UserError("it is not CSV, Excel or Parquet; if it is text, name its encoding with --encoding")
    is_guess &= not encoding.lower().startswith("utf")
    remarks = (f"text read as {encoding}; if names look wrong, it needs --encoding",) if is_guess else ()
    head = next(_texts(path, encoding, 200_000), "").split("\n", 100)[:100]
    uses = Counter(character for line in head for character in line)

    def merit(separator: str) -> tuple[int, int]:
        return max(recognised(_split(line, separator)) for line in head), uses[separator]

    separator = max(SEPARATORS, key=merit)
    description = f"{encoding} text separated by {SEPARATORS[separator]}"
    return Sheet("", partial(_blocks, path, encoding, separator), description, separator, remarks)


def _sample(path: Path) -> bytes:
    """The first cells that are not plain ASCII. Digits say nothing of an encoding, and would drown what does."""
    with path.open("rb") as file:
        first = stretch = file.read(HEAD_BYTES) + file.readline(HEAD_BYTES)
        while stretch and stretch.isascii() and b"\0" not in stretch:
            stretch = file.read(HEAD_BYTES) + file.readline(HEAD_BYTES)
    if not stretch or b"\0" in stretch:  # In UTF-16 a cell does not end at a single byte.
        return stretch or first
    return b" ".join(dict.fromkeys(cell for cell in re.split(rb"[\r\n\t,;]", stretch) if not cell.isascii()))


def _texts(path: Path, encoding: str, size: int) -> Iterator[str]:
    """Runs of whole lines."""
    try:
        with path.open(encoding=encoding) as file:
            while text := file.read(size):
                text += _rest_of_line(file)
                for _ in range(MAX_LINES_IN_A_CELL if text.count('"') % 2 else 0):
                    text += (line := _rest_of_line(file))
                    if line.count('"') % 2:
                        break
                yield text.removeprefix("\ufeff")
    except UnicodeError:
        raise UserError(f"it is not {encoding} text throughout; name its encoding with --encoding") from None


def _rest_of_line(file: TextIO) -> str:
    line = file.readline(MAX_LINE_CHARACTERS + 1)
    _check_length(len(line))
    return line


def _check_length(characters: int) -> None:
    if characters > MAX_LINE_CHARACTERS:
        raise UserError(f"it has a line longer than the limit of {MAX_LINE_CHARACTERS:,} characters")


def _blocks(path: Path, encoding: str, separator: str) -> Iterator[Block]:
    first_line = 1
    for text in _texts(path, encoding, BLOCK_CHARACTERS):
        lines = pc.split_pattern(pa.array([text.removesuffix("\n")]), "\n").values
        _check_length(pc.max(pc.utf8_length(lines)).as_py())
        if '"' in text:
            block = _quoted_block(lines, separator, first_line)
        else:
            block = Block(pc.split_pattern(lines, separator), np.arange(len(lines)) + first_line)
        block.ends_abruptly = not text.endswith("\n")
        yield block
        first_line += len(lines)


def _quoted_block(lines: pa.Array, separator: str, first_line: int) -> Block:
    mark = re.escape(separator)
    cell = f'(?:"[^"{mark}]*"|[^"{mark}]*)'
    if pc.all(pc.match_substring_regex(lines, f"^{cell}(?:{mark}{cell})*$")).as_py():
        # No quote protects anything, as when a program quotes every cell.
        bare = pc.replace_substring(lines, '"', "")
        return Block(pc.split_pattern(bare, separator), np.arange(len(lines)) + first_line)
    texts = [f"{line}\n" for line in lines.to_pylist()]
    rows, starts, position = [], [], 0
    while position < len(texts):
        ahead = texts[position : position + MAX_LINES_IN_A_CELL]
        reader = csv.reader(ahead, delimiter=separator, skipinitialspace=True, strict=True)
        starts.append(first_line + position)
        try:
            rows.append(next(reader))
            position += reader.line_num
        except csv.Error:  # A stray quote spoils its own line, and must not swallow those that follow.
            rows.append(_split(texts[position].rstrip("\n"), separator))
            position += 1
    return Block.of_rows(rows, starts)


def _split(line: str, separator: str) -> list[str]:
    return next(csv.reader([line[:MAX_LINE_CHARACTERS]], delimiter=separator, skipinitialspace=True), [])
