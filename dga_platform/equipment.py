"""The kinds of oil compartment. Each is one entry, with the words that name it, its thresholds and its method."""

import re
import unicodedata
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import lru_cache

# Methods of naming a fault. In another fluid than mineral oil, triangle 3 stands in for the first two.
DIAGNOSER, RULE_VERDICT, TRIANGLE_2 = "diagnoser", "rule verdict", "triangle 2"


@dataclass(frozen=True)
class Kind:
    name: str
    words: str  # joined by commas; any of them within a compartment's name says that it is of this kind
    method: str
    thresholds: Mapping[str, float] = field(default_factory=dict)  # ppm; a gas left out has the limits of a tank
    standard: str = ""  # where they come from
    discharge_ratio: float | None = None  # under this CH4/H2, IEC 60599 reads partial discharge
    is_sealed_part: bool = False  # it has a little oil of its own, and fails violently
    is_tap_changer: bool = False
    remark: str = ""  # what every verdict says of an assumption


# A name is a tank's only if it holds nothing but these words and a phase.
TANK = Kind(
    "tank",
    """main, main tank, maintank, tank, mt, transformer, power transformer, distribution transformer, autotransformer,
    auto transformer, power, distribution, auto, gsu, reactor, shunt reactor, trn, xfmr, xfr, tx, tr, trf, trafo,
    principal, tanque principal, cuba principal, cuba, tanque, transformador, transformador de potencia,
    transformador de força, cuve, cuve principale, transformateur, kessel, hauptkessel, transformator,
    leistungstransformator, бак, основной бак, трансформатор, силовой трансформатор, tangki utama, 本体, 变压器, 主变,
    bottom, top, sealed, conservator, breathing""",
    DIAGNOSER,
)
# A tank's limits are the strictest, so a fault is not missed.
UNKNOWN = Kind(
    "unknown",
    "",
    DIAGNOSER,
    remark="Its name does not say what kind of compartment this is, so it is judged as a tank: give its kind in the "
    "registry.",
)
ARCING_TAP_CHANGER = Kind(
    "tap changer",
    """oltc, ltc, tap changer, changer, tapchanger, tap switch, diverter, div, selector switch, cambiador, conmutador,
    comutador, régleur, changeur, stufenschalter, lastumschalter, рпн, контактор, 分接开关, 切换开关""",
    TRIANGLE_2,
    is_tap_changer=True,
)
VACUUM_TAP_CHANGER = Kind(
    "vacuum tap changer",
    "vacuum, vacutap, vacío, vakuum, 真空",
    RULE_VERDICT,
    {"c2h2": 10},
    "The platform's own for vacuum tap changers",
    is_tap_changer=True,
)
_TYPICAL = "IEC 60599 typical values"
_CURRENT_TRANSFORMER = {"h2": 300, "ch4": 120, "c2h6": 130, "c2h4": 40, "c2h2": 5, "co": 1100, "co2": 4000}

# A name that holds words of several kinds is of the first.
KINDS = {
    kind.name: kind
    for kind in (
        Kind(
            "bushing",
            "bushing, bushings, bsh, boquilla, pasatapas, bucha, traversée, durchführung, ввод, 套管",
            RULE_VERDICT,
            {"h2": 392, "ch4": 216, "c2h6": 121, "c2h4": 70, "c2h2": 5, "co": 927, "co2": 11578}, _TYPICAL,
            discharge_ratio=0.07, is_sealed_part=True,
        ),
        VACUUM_TAP_CHANGER,
        Kind(
            "selector",
            "selector, sel, tap selector, wähler, избиратель, 选择开关",
            RULE_VERDICT,
            {"c2h2": 280}, _TYPICAL + " with a communicating tap changer",
            is_tap_changer=True,
        ),
        ARCING_TAP_CHANGER,
        Kind(
            "current transformer",
            """ct, current transformer, instrument transformer, transformador de corriente, stromwandler,
            трансформатор тока, 电流互感器""",
            RULE_VERDICT,
            _CURRENT_TRANSFORMER, _TYPICAL,
            discharge_ratio=0.2, is_sealed_part=True,
        ),
        Kind(
            "voltage transformer",
            """vt, pt, cvt, voltage transformer, potential transformer, transformador de tensión, spannungswandler,
            трансформатор напряжения, 电压互感器""",
            RULE_VERDICT,
            _CURRENT_TRANSFORMER | {"h2": 1000, "c2h4": 30, "c2h2": 16}, _TYPICAL,
            discharge_ratio=0.2, is_sealed_part=True,
        ),
        Kind(
            "sealed instrument transformer",
            "sealed instrument transformer",
            RULE_VERDICT,
            {"h2": 300, "ch4": 30, "c2h6": 50, "c2h4": 10, "c2h2": 2, "co": 300, "co2": 900},
            "IEC 60599 maximum values",
            discharge_ratio=0.2, is_sealed_part=True,
        ),
        TANK,
        UNKNOWN,
    )
}  # fmt: skip
TANKS = (TANK.name, UNKNOWN.name)

_PHASE = re.compile(r"[abcrstuvwyl]|\d+|red|yellow|blue|white|phase|ph|fase|fasa|фаза|[авсжзк]|相")
# Letters, digits and each Chinese character stand apart, so that OLTC1 holds the word OLTC.
_WORD = re.compile(r"[\u4e00-\u9fff]|\d+|[^\W\d_\u4e00-\u9fff]+")


def _words_of(text: str) -> list[str]:
    return _WORD.findall(re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFKD", text.casefold())))


_NAMES = {kind.name: [_words_of(each) for each in kind.words.split(",") if each] for kind in KINDS.values()}
_TANK_WORDS = {word for name in _NAMES[TANK.name] for word in name}


@lru_cache(maxsize=4096)
def without_phase(compartment: str) -> str:
    """What like phases have in common: nothing for tanks, "oltc" for "A/OLTC", "bushing h" for "Bushing H1"."""
    return " ".join(word for word in _words_of(compartment) if not _PHASE.fullmatch(word) and word not in _TANK_WORDS)


@lru_cache(maxsize=4096)
def kind_named(compartment: str) -> Kind:
    """The kind that a compartment's name says, as in "OLTC", "RED PHASE" or "Bushing H1"."""
    spaced = f" {' '.join(_words_of(compartment))} "
    held = [
        (KINDS[kind], " ".join(name))
        for kind, names in _NAMES.items()
        for name in names
        if kind != TANK.name and f" {' '.join(name)} " in spaced
    ]
    # A word that is only part of a longer name, as "selector" is of "selector switch", does not count.
    whole = (kind for kind, name in held if not any(f" {name} " in f" {other} " and name != other for _, other in held))
    return next(whole, UNKNOWN if without_phase(compartment) else TANK)


def is_main_tank(text: str) -> bool:
    """Whether it is a word for the main tank, which adds nothing to a unit's name."""
    return "".join(_words_of(text)) in map("".join, _NAMES[TANK.name])
