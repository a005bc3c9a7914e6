"""The unit registry and the maintenance log."""

import re
import unicodedata

import pandas as pd

from dga_platform.equipment import KINDS, UNKNOWN, kind_named
from dga_platform.fluids import FLUIDS
from dga_platform.intake.fields import COMPARTMENT, SITE, UNIT, UNIT_AFFIXES, Field, Schema
from dga_platform.intake.gas_rows import blame, with_columns
from dga_platform.intake.unit_names import full_names
from dga_platform.intake.words import aliases, plain, words

_UNIT = Field(UNIT.name, "text", (*UNIT.aliases, "id", "name"))
UNIT_FILES = Schema(
    "units",
    (
        _UNIT,
        SITE,
        *UNIT_AFFIXES,
        COMPARTMENT,
        Field("kv", "text", aliases("voltage kv, rated kv, rated voltage, voltage, voltage class, 电压等级, 额定电压")),
        Field(
            "commissioned_on",
            "day or year",
            aliases(
                "commissioned, commissioning date, commissioning year, year commissioned, commissioned year,"
                "in service, in service since, in service date, installed on, installed, install date, install year,"
                "installation date, year installed, year of manufacture, year built, built, manufactured, year,"
                "投运日期, 投运时间, 投运年份, 出厂日期"
            ),
        ),
        Field("age_years", "number", aliases("age, years in service, 运行年限")),
        Field("oil_mass_t", "number", aliases("oil mass, oil t, oil tonnes, oil mass tonnes, oil weight, 油重, 油量")),
        Field("oil_mass_kg", "number", aliases("oil kg, oil weight kg, 油重kg")),
        Field("preservation", "text", aliases("oil preservation, sealed or breathing, tank type, tank, 密封方式")),
        Field("sealed", "text", aliases("is sealed")),
        Field("breathing", "text", aliases("free breathing")),
        Field("fluid", "text", (*words("fields", "fluid"), "oil")),
        Field("kind", "text", aliases("equipment kind, compartment kind, kind of equipment")),
        Field("tap_changer", "text", aliases("oltc, oltc type, tap changer type, ltc, 分接开关, 有载分接开关")),
        Field("oltc_communicating", "text", aliases("communicating oltc")),
        Field("criticality", "text", aliases("importance, 重要性, 重要程度")),
    ),
    needs=(("unit_id",),),
)
EVENT_FILES = Schema(
    "events",
    (
        UNIT,
        *UNIT_AFFIXES,
        COMPARTMENT,
        Field(
            "day", "day", aliases("event date, date, done on, occurred on, occurred at, timestamp, time, 日期, 时间")
        ),
        Field("event", "text", aliases("event type, kind, type, action, maintenance, work, activity, 事件, 检修类型")),
        Field("comment", "text", aliases("comments, note, notes, remark, remarks, description, details, 备注")),
        Field("author", "text", words("fields", "author")),
        Field("finding", "text", aliases("findings, fault found, found, fault, actual fault, inspection result")),
    ),
    needs=(("day",), ("event",)),
)

_YES, _NO = "yes|y|true|1|是|有", "no|n|false|0|否|无"
_SEALED = (
    "(hermetic(ally)?)?sealed|hermetic|closed|membrane|bladder|(nitrogen|n2|gas)blanket(ed)?|密封式?|隔膜式|胶囊式"
)
_BREATHING = "(free|air|open)?breath(ing|er)|open|开放式?"
# For each column: what is stored, and the words that mean it once spaces and punctuation are gone.
_CHOICES = {
    "preservation": {"sealed": _SEALED, "breathing": _BREATHING},
    "sealed": {"sealed": f"{_YES}|{_SEALED}", "breathing": f"{_NO}|{_BREATHING}"},
    "breathing": {"sealed": f"{_NO}|{_SEALED}", "breathing": f"{_YES}|{_BREATHING}"},
    "fluid": {name: fluid.spellings for name, fluid in FLUIDS.items()},
    "tap_changer": {
        "none": f"none|{_NO}|detc|octc|offcircuit|offload|无载",
        "separate": f"(separate|noncommunicating)(oltc)?|oltc|onload|{_YES}|有载",
        "vacuum": "vacuum(oltc|type)?|真空",
        "communicating": "(communicating|shared)(oltc|oil)?",
    },
    "oltc_communicating": {"communicating": _YES, "separate": _NO},
    "criticality": {
        "1": "1|verylow",
        "2": "2|low|低",
        "3": "3|medium|normal|中",
        "4": "4|high|高",
        "5": "5|veryhigh|critical",
    },
    "event": {
        "degassing": "(oil|vacuum)?degas(s?ing|s?ed|ification)?|oil(treatment|processing)|(真空)?脱气|真空滤油",
        "filtering": "(oil)?(filter(ing|ed)?|filtration|drying)|滤油",
        "reclamation": "(oil)?(reclamation|reclaim(ed|ing)?|regenerat(ion|ed))|再生",
        "oil change": "oil(changed?|replace(ment|d)|exchange)|retrofill(ing)?|换油",
        "recalibration": "(monitor|sensor)?(re)?calibrat(ion|ed)|(monitor|sensor)replace(ment|d)|校准|标定",
        "repair": "repair(s|ed)?|overhaul(ed)?|rewind|rewound|修理|修复|大修",
        "cleared": "clear(ed)?",
        "inspection": "(internal)?inspect(ion|ed)|teardown|内检|吊罩",
        "retired": "retire(d|ment)?|scrap(ped)?|decommission(ed|ing)?|退役|报废",
        "returned": "return(ed)?(toservice)?|recommission(ed|ing)?",
        "replaced": "(transformer|unit)(replaced|replacement)|replaced|更换",
    },
}
_UNKNOWN = ("", "na", "unknown", "null", "nan")


def _chosen(frame: pd.DataFrame, name: str) -> pd.DataFrame:
    """Replaces a column's words by the stored choice, and blames a word that means none."""
    given = frame[name].mask(frame[name].map(plain, na_action="ignore").isin(_UNKNOWN))
    meanings = {
        word: choice
        for word in given.dropna().unique()
        for choice, pattern in _CHOICES[name].items()
        if re.fullmatch(pattern, plain(re.sub(r"[.,]0+$", "", word)))
    }
    chosen = given.map(meanings).astype("str")
    problem = f"{name} '" + given + f"' is not one of {', '.join(_CHOICES[name])}"
    return blame(frame, given.notna() & chosen.isna(), problem).assign(**{name: chosen})


def units_of(frame: pd.DataFrame, today: pd.Timestamp) -> pd.DataFrame:
    """An age is turned into the start of the year of commissioning, counting back from `today`."""
    types = {"text": "str", "number": "float", "day or year": "datetime64[s]"}
    facts = {field.name: types[field.kind] for field in UNIT_FILES.fields if field.kind in types}
    units = with_columns(frame.assign(unit_id=full_names(frame)), **facts)
    units = blame(units, units["unit_id"].isna(), "it names no unit")
    for name in [name for name in _CHOICES if name in units]:
        units = _chosen(units, name)
    stated = units["kind"].mask(units["kind"].map(plain, na_action="ignore").isin(_UNKNOWN))
    kinds = stated.map(lambda word: kind_named(word).name, na_action="ignore").astype("str")
    known = ", ".join(name for name in KINDS if name != UNKNOWN.name)
    units = blame(units, kinds == UNKNOWN.name, "kind '" + stated + f"' is not one of {known}")
    voltages = units["kv"].map(_highest_voltage, na_action="ignore").astype(float)
    is_given = units["kv"].notna() & ~units["kv"].map(plain, na_action="ignore").isin(_UNKNOWN)
    units = blame(units, is_given & ~voltages.between(0.1, 1200), "kv '" + units["kv"] + "' is not a voltage in kV")
    mass = units["oil_mass_t"].fillna(units["oil_mass_kg"] / 1000)
    units = blame(units, (mass <= 0) | (mass > 1000), "the oil mass is not between 0 and 1,000 t")
    age = units["age_years"]
    units = blame(units, (age < 0) | (age > 120), "the age is not between 0 and 120 years")
    year = (today.year - age.clip(0, 120).round()).astype("Int64").astype("str")
    return units.assign(
        kind=kinds,
        kv=voltages,
        oil_mass_t=mass,
        commissioned_on=units["commissioned_on"].fillna(pd.to_datetime(year, format="%Y")),
        preservation=units["preservation"].fillna(units["sealed"]).fillna(units["breathing"]),
        tap_changer=units["tap_changer"].fillna(units["oltc_communicating"]),
        criticality=units["criticality"].astype(float),
    )


def _highest_voltage(rating: str) -> float:
    """Of a rating such as "400/132 kV"."""
    windings = re.sub(r"(?i)\s|kv", "", unicodedata.normalize("NFKC", rating)).replace(",", ".").split("/")
    return float(pd.to_numeric(pd.Series(windings), errors="coerce").max(skipna=False))


def events_of(frame: pd.DataFrame, unit: str | None, file_unit: str) -> pd.DataFrame:
    events = with_columns(frame, comment="str", author="str", finding="str")
    events["unit_id"] = events.get("unit_id", unit or file_unit)
    events["unit_id"] = events["unit_id"].fillna(unit) if unit else events["unit_id"]
    events = _chosen(events.assign(unit_id=full_names(events)), "event")
    for name, what in (("unit_id", "unit"), ("day", "date"), ("event", "event")):
        events = blame(events, events[name].isna(), f"it names no {what}")
    return events
