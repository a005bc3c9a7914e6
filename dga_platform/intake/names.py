"""Recognising headers: gases in any spelling, their measures, and the phase they belong to."""

import re
import unicodedata
from dataclasses import dataclass
from difflib import SequenceMatcher, get_close_matches
from functools import lru_cache

from dga_platform.intake.fields import QUANTITIES
from dga_platform.intake.words import is_one_of, mentions, plain, words

_SPELLINGS = {gas: [plain(name) for name in words("gases", gas)] for gas in QUANTITIES}
_GAS_OF = {name: gas for gas, names in _SPELLINGS.items() for name in (gas, *names)}
_LONG_NAMES = [name for name in _GAS_OF if name.isalpha() and len(name) > 3]
_CHINESE = "|".join(sorted((name for name in _GAS_OF if name >= "\u4e00"), key=len, reverse=True))
_WORD = re.compile(rf"{_CHINESE}|[^\W_\u4e00-\u9fff]+|(?:(?!{_CHINESE})[\u4e00-\u9fff])+")
_MOST_WORDS_IN_A_NAME = 4
# Formulas are often typed with the Cyrillic letters that look the same.
_LATIN = str.maketrans("сно", "cho")
# How alike a word and a gas's name must be, from 0 to 1, for the word to be that gas, and to be asked about.
_SAME, _NEAR = 0.87, 0.7
PER_CENT = 1e4
_MEASURES = (
    (
        re.compile(
            r"ppm[vw]?(?![a-z])|[μu]l\s*[/_]?\s*l(?![a-z])|mg\s*/\s*(?:kg|l)|×?10[-−]6|мкл\s*/\s*л|г\s*/\s*т", re.I
        ),
        1.0,
    ),
    (re.compile(r"ppbv?(?![a-z])|nl\s*/\s*l", re.I), 1e-3),
    (re.compile(r"ml\s*/\s*l", re.I), 1e3),
    (re.compile(r"(?:vol\.?\s*)?%(?:\s*(?:vol|об))?|об\.?\s*%|per\s*cent|pct", re.I), PER_CENT),
)
_OTHER_MEASURE = re.compile(r"°|%|[(\[]\s*(?:k?v|k?a|m?va|[km]?w|bar|k?pa|kg|t|c|h)\s*[)\]]|[(\[][^)\]]*/", re.I)
_FILLER = re.compile(r"gas|dissolved|concentration|conc|content|value|in|oil|v|含量|浓度|气体|油中", re.I)
# Columns computed from a gas, or about it, are not its concentration.
_DERIVED = re.compile(
    r"(?<![a-z])(limits?|alarm|alert|warning|caution|threshold|rate|roc|ratio|share|delta|change|diff|trend|log|ln"
    r"|norm|normali[sz]ed|min|max|std|flag|status|quality|previous|prev|day|(?<=/)d|month|year|yr|rs|rh|saturation|activity"
    r"|temp|temperature|lod)(?![a-z])|速率|注意值|占比|比值|增量|阈值",
    re.I,
)


@dataclass(frozen=True)
class GasHeader:
    gas: str
    scale: float | None
    """Factor to ppm, if the header names a measure."""
    part: str
    """What is left of the header, such as a phase."""
    is_prefixed: bool
    """Whether a colon set the part off, which leaves no doubt that it is one."""
    is_respelt: bool


def header_keys(header: str) -> tuple[str, str]:
    """A header for comparing with aliases: whole, and without remarks in brackets or a closing UTC."""
    bare = re.sub(r"\([^()]*\)|\[[^\[\]]*\]|[\s_](?:utc|gmt)\s*$", "", unicodedata.normalize("NFKC", header).lower())
    return plain(header), plain(bare)


def measure_scale(text: str) -> float | None:
    """The factor to ppm if the text is nothing but a measure, such as "(µL/L)"."""
    text = unicodedata.normalize("NFKC", text).strip(" ()[].")
    return next((scale for pattern, scale in _MEASURES if pattern.fullmatch(text)), None)


def stated_scale(header: str) -> float | None:
    """The factor to ppm of the first measure in a header."""
    text = unicodedata.normalize("NFKC", header)
    return next((scale for pattern, scale in _MEASURES if pattern.search(text)), None)


def names_other_measure(header: str) -> bool:
    """Such as degrees, kV or mg KOH/g."""
    return stated_scale(header) in (None, PER_CENT) and bool(_OTHER_MEASURE.search(header))


def is_concentration(gas: str, scale: float | None) -> bool:
    """Per cent is a concentration for air only: for fault gases it is a share, for water a saturation."""
    return scale != PER_CENT or gas in ("o2", "n2")


def _words(name: str) -> list[str]:
    """Without measures, and with a gas's name as one word, as in "dióxido de carbono" and "C2 H2"."""
    for pattern, _ in _MEASURES:
        name = pattern.sub(" ", name)
    found, joined = _WORD.findall(name), []
    while found:
        lengths = range(min(len(found), _MOST_WORDS_IN_A_NAME), 1, -1)
        length = next((length for length in lengths if _is_one_name(found[:length])), 1)
        joined.append("".join(found[:length]))
        found = found[length:]
    return joined


def _is_one_name(run: list[str]) -> bool:
    if run[-1].isdigit():  # "CO 2" may be the second phase's CO
        return not _gas_of(run[0]) and _gas_of("".join(run)) is not None
    is_slip = len(run) == 2 and min(map(len, run)) > 4 and not any(map(_gas_of, run)) and _respelt("".join(run))
    return bool(is_slip or _gas_of("".join(run)))


def _gas_of(word: str) -> str | None:
    return _GAS_OF.get(plain(word)) or _GAS_OF.get(plain(word).translate(_LATIN))


def _one_slip_apart(one: str, other: str) -> bool:
    """A letter more, less or changed, or two swapped."""
    at = next((at for at, pair in enumerate(zip(one, other, strict=False)) if pair[0] != pair[1]), None)
    if at is None:
        return abs(len(one) - len(other)) == 1
    one, other = one[at:], other[at:]
    return one[1:] in (other, other[1:]) or one == other[1:] or one[1::-1] + one[2:] == other


@lru_cache(maxsize=4096)
def _respelt(word: str) -> str | None:
    """The gas of a slip such as "Acetyline", unless it is as near to two: one letter parts ethane from ethene."""
    word = plain(word)
    if len(word) <= 4 or not word.isalpha() or is_one_of(word, "unread", "other_substances"):
        return None
    slips = [name for name in _LONG_NAMES if len(name) > 5 and _one_slip_apart(word, name)]
    near = {_GAS_OF[name] for name in slips or get_close_matches(word, _LONG_NAMES, n=9, cutoff=_SAME)}
    return near.pop() if len(near) == 1 else None


def gases_named(header: str) -> set[str]:
    """Also in a header that is no concentration, such as "CH4/H2" or "H2 limit"."""
    return {gas for word in _words(unicodedata.normalize("NFKC", header[:200])) if (gas := _gas_of(word))}


def says_what_else(header: str) -> bool:
    groups = (
        "other_substances",
        "other_numbers",
        "about_samples",
        "remarks",
        "serial",
        "voltage",
        "nameplate",
        "vague",
    )
    return any(mentions(header, "unread", group) for group in groups)


def nearest_gases(header: str) -> list[str]:
    """The gases whose name or formula a header resembles, nearest first."""
    parts = [plain(word) for word in _words(unicodedata.normalize("NFKC", header[:200].rpartition(":")[2]))]
    parts = [word for word in parts if not says_what_else(word)]
    likeness = [
        (SequenceMatcher(None, word, name).ratio(), gas)
        for word in {*parts, "".join(parts)}
        for name, gas in _GAS_OF.items()
    ]
    return list(dict.fromkeys(gas for ratio, gas in sorted(likeness, reverse=True) if ratio >= _NEAR))


@lru_cache(maxsize=4096)
def gas_header(header: str) -> GasHeader | None:
    if len(header) > 200 or not any(map(str.isalpha, header)):
        return None
    prefix, _, name = unicodedata.normalize("NFKC", header).rpartition(":")
    if not name.strip():
        prefix, name = "", prefix
    scale, found = stated_scale(name), _words(name)
    exact = {gas for word in found if (gas := _gas_of(word))}
    gases = exact or {gas for word in found if (gas := _respelt(word))}
    without_measures = _MEASURES[0][0].sub(" ", name)
    if len(gases) != 1 or _DERIVED.search(without_measures) or _DERIVED.fullmatch(prefix.strip()):
        return None
    (gas,) = gases
    if not is_concentration(gas, scale) or (not exact and mentions(name, "unread", "other_numbers")):
        return None
    # Beside the formula, a name may be spelt worse still.
    rest = [
        word
        for word in found
        if not (_gas_of(word) or _FILLER.fullmatch(word) or _respelt(word) == gas)
        if not get_close_matches(plain(word), _SPELLINGS[gas], cutoff=0.8)
    ]
    if prefix.strip():
        return None if rest else GasHeader(gas, scale, " ".join(prefix.split()), True, not exact)
    return GasHeader(gas, scale, " ".join(rest), False, not exact)
