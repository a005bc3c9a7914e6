"""What an xlsx file says beyond its cells' values: formats that change their meaning, unsaved formulas, hidden rows.

It is read before the values are, as it also shows a workbook that is too large to open.
"""

import posixpath
import re
import zipfile
from collections.abc import Iterator
from dataclasses import dataclass, field
from decimal import Decimal
from functools import cache
from xml.etree import ElementTree

from dga_platform.errors import UserError
from dga_platform.intake.numerals import UNSAVED_FORMULA

MAX_SHEET_CELLS = 30_000_000
_BUILT_IN_FORMATS = {"9": "0%", "10": "0.00%"}
_LITERAL = re.compile(r'"[^"]*"|\\.')
_BRACKETS_AND_PADDING = re.compile(r"\[[^\]]*\]|[_*].")
_CONDITION = re.compile(r"\[([<>]?)(=?)(-?[\d.]+)\]")


@dataclass
class SheetFacts:
    shown: dict[tuple[int, int], str] = field(default_factory=dict)
    """By row and column from 0: the text that stands for a cell whose stored value would mislead."""
    hidden_rows: int = 0


def sheet_facts(archive: zipfile.ZipFile, max_characters: int) -> dict[str, SheetFacts]:
    """By sheet name. Empty for a workbook in another format."""
    members = {name.lower(): name for name in archive.namelist()}

    def elements(member: str, *tags: str) -> Iterator[ElementTree.Element]:
        if member.lower() in members:
            with archive.open(members[member.lower()]) as content:
                for _, element in ElementTree.iterparse(content):
                    if _tag(element) in tags:
                        yield element
                        element.clear()

    targets = {
        each.get("Id"): each.get("Target", "") for each in elements("xl/_rels/workbook.xml.rels", "Relationship")
    }
    codes, formats = dict(_BUILT_IN_FORMATS), []
    for each in elements("xl/styles.xml", "numFmt", "cellXfs"):
        if _tag(each) == "numFmt":
            codes[each.get("numFmtId", "")] = each.get("formatCode", "")
        else:
            formats = [codes.get(style.get("numFmtId", ""), "") for style in each]
    telling = {str(style): code for style, code in enumerate(formats) if re.search("[<>≤≥%]", code)}
    lengths = [sum(map(len, each.itertext())) for each in elements("xl/sharedStrings.xml", "si")]
    facts = {}
    for sheet in elements("xl/workbook.xml", "sheet"):
        relation = next((value for name, value in sheet.items() if name.endswith("}id")), None)
        member = posixpath.normpath(posixpath.join("/xl", targets.get(relation, ""))).lstrip("/")
        facts[sheet.get("name", "")], characters = _scan(elements(member, "row"), telling, lengths, max_characters)
        max_characters -= characters
    return facts


def _scan(
    rows: Iterator[ElementTree.Element], formats: dict[str, str], lengths: list[int], max_characters: int
) -> tuple[SheetFacts, int]:
    facts, characters, line, height, width = SheetFacts(), 0, 0, 0, 0
    for row in rows:
        line, column, is_filled = int(row.get("r", line + 1)), 0, False
        for cell in row:
            address = cell.get("r", "")
            column = _column_number(address.rstrip("0123456789")) or column + 1
            if not len(cell):
                continue
            parts, kind = {_tag(part): part.text for part in cell}, cell.get("t", "n")
            value, is_filled = parts.get("v"), True
            height, width = max(height, int(address.lstrip("ABCDEFGHIJKLMNOPQRSTUVWXYZ") or line)), max(width, column)
            if "f" in parts and not value and not (kind == "str" and "v" in parts):
                facts.shown[line - 1, column - 1] = UNSAVED_FORMULA
            elif value and kind == "s":
                characters += lengths[int(value)]
            elif value and kind == "n" and (code := formats.get(cell.get("s", "0"))):
                facts.shown |= {(line - 1, column - 1): text} if (text := as_shown(value, code)) else {}
        facts.hidden_rows += is_filled and row.get("hidden") in ("1", "true")
        if characters > max_characters:
            raise UserError("its cells repeat more text than the limit (max_workbook_mb); delete the very long cells")
        # Calamine allocates the whole rectangle up to the furthest cell, however few cells are in it.
        if height * width > MAX_SHEET_CELLS:
            raise UserError(
                f"a sheet spans more than the limit of {MAX_SHEET_CELLS:,} cells;"
                " delete stray cells far from the table, or save it as CSV"
            )
    return facts, characters


def as_shown(stored: str, code: str) -> str | None:
    """A number with the per cent or limit sign that its format adds. None if the format adds neither."""
    value = Decimal(f"{float(stored):.12g}")
    section = _BRACKETS_AND_PADDING.sub("", _section(code, float(stored)))
    pattern = _LITERAL.sub("", section)
    sign = re.search("[<>≤≥]", section)
    if sign and not re.search("[0#?]|general", pattern, re.I):
        return re.sub(r'["\\]', "", section)  # all of it is text, as in [<1]"<1.0"
    if "%" in pattern:
        return f"{sign[0] if sign else ''}{_one_way(value * 100)}%"
    return f"{sign[0]}{_one_way(value)}" if sign else None


def _one_way(value: Decimal) -> str:
    text = f"{value.normalize():f}"
    return f"{text}0" if text[-4:-3] == "." else text  # 1.234 could pass for thousands


def _section(code: str, value: float) -> str:
    """A format has sections for positive, negative and zero values, unless they state their own conditions."""
    sections = re.findall(r'(?:"[^"]*"|\\.|[^;])+', code)[:3]
    if not _CONDITION.search(code):
        place = 0 if value > 0 else 1 if value < 0 else 2
        return sections[place if place < len(sections) else 0]
    for section in sections:
        if not (condition := _CONDITION.search(section)):
            return section
        side, or_equal, bound = condition[1], condition[2], float(condition[3])
        if (side == "<" and value < bound) or (side == ">" and value > bound) or (or_equal and value == bound):
            return section
    return ""


@cache
def _column_number(letters: str) -> int:
    return sum((ord(letter) - ord("@")) * 26**place for place, letter in enumerate(reversed(letters)))


def _tag(element: ElementTree.Element) -> str:
    return element.tag.rpartition("}")[2]
