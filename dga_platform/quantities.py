"""What is measured besides the dissolved gases. Each quantity is one entry, which intake, the tables, their checks
and the grading all read. Its values are rows of `measurements`, so a new one needs no migration."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field


@dataclass(frozen=True)
class Quantity:
    name: str
    title: str
    unit: str
    low: float
    high: float
    spelling: str  # a pattern to find in a header, in lower case, without accents, and with spaces for punctuation
    measures: Mapping[str, float] = field(default_factory=dict)  # such patterns, with their factors to `unit`
    needs_measure: bool = False  # labs differ by a factor of 1,000, so a header must say
    oil_property: str | None = None  # what a lab's test shows; None for what monitors measure too
    method: str = ""


def _all(*patterns: str) -> str:
    """In any order."""
    return "^" + "".join(f"(?=.*(?:{pattern}))" for pattern in patterns)


def _breakdown(name: str, method: str, spelling: str) -> Quantity:
    return Quantity(name, "breakdown voltage", "kV", 1, 150, spelling, oil_property="breakdown", method=method)


def _trace(name: str, title: str, spelling: str) -> Quantity:
    return Quantity(name, title, "ppm", 0, 1000, spelling, _TRACES, needs_measure=True, oil_property=name)


def _loss(name: str, title: str, unit: str, degrees: int, measures: Mapping[str, float]) -> Quantity:
    spelling = _all(_LOSS, rf"(?<![\d.]){degrees}(?!\d)")
    return Quantity(name, title, unit, 0, 100, spelling, measures, oil_property="dissipation", method=f"{degrees} °C")


_BDV = (
    r"\bbdv\b|breakdown|dielectric (strength|kv)|^dielectric$|rigidez|rigidite|claquage"
    r"|durchschlag|пробивное|tembus|击穿"
)
_D1816 = r"(?<!\d)1816(?!\d)"
_LOSS = (
    r"\b(ddf|pf|df)(?![a-z])|dissipation|power factor|tan ?(d|delta|δ)(?![a-z])|\btg ?δ|fa[ck]?tor de (potencia|perdas)"
    r"|verlustfaktor|тангенс|介损|介质损耗"
)
_TRACES = {r"ppb|[uμ]g (kg|l)\b": 0.001, r"ppm|mg (kg|l)\b": 1}

# A header is of the first quantity that it spells.
QUANTITIES = {
    quantity.name: quantity
    for quantity in (
        _breakdown("breakdown_d1816_1mm", "ASTM D1816, 1 mm", _all(_D1816, r"(?<![\d.])1(\.0)? ?mm|1816 1$|0\.04")),
        _breakdown("breakdown_d1816_2mm", "ASTM D1816, 2 mm", _all(_D1816, r"(?<![\d.])2(\.0)? ?mm|1816 2$|0\.08")),
        _breakdown("breakdown_d1816", "ASTM D1816, gap not stated", _D1816),
        _breakdown("breakdown_d877", "ASTM D877", r"\bd ?877"),
        _breakdown("breakdown_iec", "IEC 60156, 2.5 mm", r"60156|iec ?156|" + _all(_BDV, r"iec|2\.5 ?mm")),
        _breakdown("breakdown", "method not stated", _BDV),
        Quantity(
            "acidity", "acidity", "mg KOH/g", 0, 10,
            r"\bacid(ity|num|ez|ite)?\b|neutrali[sz]a|koh|saurezahl|кислотное|keasaman|酸值",
            oil_property="acidity",
        ),
        Quantity(
            "interfacial_tension", "interfacial tension", "mN/m", 1, 70,
            r"\bift\b|inter ?facial|grenzflachenspannung|antar ?muka|界面张力",
            oil_property="interfacial tension",
        ),
        _loss("dissipation_90c", "dissipation factor", "fraction", 90, {"%": 0.01}),
        _loss("power_factor_25c", "power factor", "%", 25, {}),
        _loss("power_factor_100c", "power factor", "%", 100, {}),
        Quantity(
            "inhibitor", "inhibitor", "%", 0, 5, r"inhibi[td](or|eur)|dbpc|ионол|抗氧", {r"ppm|mg kg": 1e-4},
            oil_property="inhibitor",
        ),
        _trace("hydroxymethylfurfural", "5-hydroxymethyl-2-furfural", r"\b5? ?hmf|hydroxymethyl"),
        _trace("methylfurfural", "5-methyl-2-furfural", r"\b5? ?mef\b|\bmfurfural|methyl ?2? ?fur"),
        _trace("acetylfuran", "2-acetylfuran", r"\b2? ?acf\b|acetyl ?furan"),
        _trace("furfuryl_alcohol", "2-furfuryl alcohol", r"\b2? ?fol\b|furfuryl ?alc"),
        _trace("furfural", "2-furfural", r"\b2? ?fal\b|furfural|furaldehyd|糠醛"),
        _trace("furans", "total furans", r"\bfuran(s|os|es|e)?\b"),
        _trace("methanol", "methanol", r"\bmeth?anol|\bmeoh\b|ch3oh|метанол|甲醇"),
        Quantity(
            "composite_gas", "composite gas", "ppm", 0, 100_000,
            r"^(?!.*(moist|water|h2o|humid|\brh\b|temp)).*(hydran|composite)",
        ),
        Quantity(
            "oil_temperature", "oil temperature", "°C", -60, 200,
            _all(r"temp(?!s)|温", r"oil|fluid|sampl|aceite|muestra|oleo|amostra|huile|\bol ?temp|油")
            + r"(?!.*(\bf\b|tempf))|температура масла|suhu minyak",
        ),
        Quantity("load_mva", "load", "MVA", 0, 5000, _all(r"\b(load|carga)\b|负荷", r"\b[mk]va\b"), {"kva": 0.001}),
        Quantity("load_mw", "load", "MW", -5000, 5000, _all(r"\b(load|carga)\b|负荷", r"\b[mk]w\b"), {"kw": 0.001}),
        Quantity("load_current", "load", "A", 0, 100_000, r"^load (current( a| amps?)?|a|amps?)$"),
        Quantity("load", "load", "%", 0, 300, r"^(load|loading|carga) (%|percent|pct|pu)$|^负载率", {"pu": 100}),
    )
}  # fmt: skip
# A column of `readings`, since monitors measure it with the gases. It is graded with the rest.
WATER = Quantity("water", "water", "mg/kg", 0, 100_000, "", oil_property="water")
OIL_TESTS = {name: each for name, each in ({WATER.name: WATER} | QUANTITIES).items() if each.oil_property}
COMPOSITE_GAS, OIL_TEMPERATURE = "composite_gas", "oil_temperature"


def quantity_spelt(words: str) -> Quantity | None:
    return next((each for each in QUANTITIES.values() if re.search(each.spelling, words)), None)


def factor_stated(quantity: Quantity, words: str) -> float | None:
    return next((factor for measure, factor in quantity.measures.items() if re.search(measure, words)), None)
