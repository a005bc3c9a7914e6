"""Labelled fault cases."""

import hashlib
import re
import unicodedata

import pandas as pd

from dga_platform.gases import FAULT_GASES, FAULTS, MAX_PPM, ppm_columns
from dga_platform.intake.fields import GAS_FIELDS, SAMPLED_AT, UNIT, Field, Schema
from dga_platform.intake.gas_rows import blame, with_columns, with_gas_columns
from dga_platform.intake.words import aliases, plain, words

_GASES = ppm_columns(FAULT_GASES)
_NAMES = {
    "N": "normal, nf, no fault, no fault indicated, healthy, normal ageing, normal aging, 正常, 无故障, 正常状态",
    "PD": "partial discharge, corona, 局部放电, 局放",
    "D1": "low energy discharge, discharge of low energy, spark discharge, sparking, 低能放电, 低能量放电, 火花放电",
    "D2": "high energy discharge, discharge of high energy, arc, arcing, arc discharge, 高能放电, 高能量放电, 电弧放电",
    "DT": "td, mixed, mixed fault, mixed thermal and electrical fault, thermal and electrical fault,"
    "electrical and thermal fault, discharge and overheating, 放电兼过热, 过热兼放电, 低能放电兼过热, 高能放电兼过热,"
    "电弧放电兼过热",
    "T1": "low temperature overheating, low temperature thermal fault, thermal fault below 300, 低温过热",
    "T2": "medium temperature overheating, middle temperature overheating, medium temperature thermal fault,"
    "thermal fault of 300 to 700, thermal fault 300 700, thermal fault above 300 and below 700,"
    "thermal fault 300 below t below 700, 中温过热",
    "T3": "high temperature overheating, high temperature thermal fault, thermal fault above 700, 高温过热",
    "T1/T2": "t12, low and medium temperature overheating, low to medium temperature overheating,"
    "medium and low temperature overheating, medium low temperature overheating, thermal fault below 700,"
    "中低温过热, 低中温过热",
    "T2/T3": "t23, medium and high temperature overheating, 中高温过热",
    "T1/T2/T3": "thermal, thermal fault, overheating, 过热, 过热故障",
}
_HEATS = {"low": "T1", "medium": "T2", "middle": "T2", "mid": "T2", "high": "T3"}
# Traditional forms, and look-alikes that scanning leaves in printed tables.
_CHARACTERS = str.maketrans("溫髙屮過熱電無", "温高中过热电无")


def _wording(label: str) -> str:
    text = unicodedata.normalize("NFKC", label).lower().translate(_CHARACTERS)
    text = re.sub(r"(?<=\d)\s*(?:°|deg)?\s*c\b", "", text).replace("<", " below ").replace(">", " above ")
    return plain(re.sub(r"(?<=discharge)s|(?<=fault)s|\bof\b|\bto\b|(?<=fault)\s+t\b", "", text))


_FAULT_OF = {_wording(name): fault for fault, names in _NAMES.items() for name in aliases(names)}
_FAULT_OF |= {fault.lower(): fault for fault in FAULTS}


def _thermal_classes(label: str) -> str | None:
    """Of a label such as "Thermal fault (low & middle temperature)", whose words may come in any order."""
    said = set(re.findall(r"\w+", label.lower())) - {"and", "or", "of", "at", "to", "fault", "faults"}
    rest = said - _HEATS.keys()
    if rest & {"thermal", "overheating"} and rest <= {"thermal", "overheating", "temperature", "temp"}:
        classes = {_HEATS[word] for word in said - rest}
        return "/".join(sorted(classes | {"T2"} if {"T1", "T3"} <= classes else classes)) or None
    return None


def fault_of(label: str) -> str | None:
    """A fault's code, or several joined by "/" for a merged class. None rather than a guess."""
    if fault := _FAULT_OF.get(_wording(label)):
        return fault
    if explained := re.fullmatch(r"(.+?)\s*(?:\((.+)\)|(?::| - )(.+))", label):  # as in "D2 (arcing)"
        one, other = (_FAULT_OF.get(_wording(part)) for part in explained.groups() if part)
        if one and one == other:
            return one
    if thermal := _thermal_classes(label):
        return thermal
    merged = [_FAULT_OF.get(_wording(part)) for part in re.split(r"[/|,&、-]|\bor\b|\band\b|或", label)]
    if len(merged) > 1 and all(merged):
        named = "/".join(map(str, merged)).split("/")
        return "/".join(fault for fault in FAULTS if fault in named)
    return None


CASE_FILES = Schema(
    "cases",
    (
        *GAS_FIELDS[:7],
        Field("fault", "text", words("fields", "fault"), meaning=fault_of),
        UNIT,
        Field("sampled_on", "day", SAMPLED_AT.aliases),
        Field("source", "text", aliases("data source, reference, origin, dataset, 数据来源, 来源")),
    ),
    needs=(*((gas,) for gas in _GASES), ("fault",)),
)


def cases_of(frame: pd.DataFrame, labels: dict[str, str]) -> pd.DataFrame:
    """`labels` translates the user's own labels, such as class numbers, and comes first."""
    cases = with_columns(with_gas_columns(frame), unit_id="str", source="str", sampled_on="datetime64[s]")
    given = cases["fault"]
    cases["fault"] = given.map({name: fault_of(labels.get(name, name)) for name in given.dropna().unique()}).astype(
        "str"
    )
    cases = blame(cases, given.isna(), "it has no label")
    cases = blame(cases, cases["fault"].isna(), "unknown label '" + given + "'; translate it under [intake.labels]")
    for gas in _GASES:
        cases = blame(cases, cases[gas].isna(), f"{gas} was not measured, and a case needs all five gases")
    for gas in ppm_columns():
        cases = blame(cases, (cases[gas] < 0) | (cases[gas] > MAX_PPM), f"{gas} is not between 0 and {MAX_PPM:,}")
    cases = blame(cases, (cases[_GASES] == 0).all(axis=1), "all five gases are zero")
    # The label is no part of a case's identity, so that a new label for the same sample corrects the old one.
    samples = zip(*(cases[name] for name in (*_GASES, "unit_id", "sampled_on")), strict=True)
    cases["case_id"] = [hashlib.sha256("|".join(map(str, sample)).encode()).hexdigest()[:16] for sample in samples]
    return cases
