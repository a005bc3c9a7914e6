"""Recognising headers: gases in any spelling, their measures, and the phase they belong to."""

import re
import unicodedata
from dataclasses import dataclass
from difflib import get_close_matches
from functools import lru_cache

_SPELLINGS = {
    "h2": "hydrogen 氢气 氢",
    "ch4": "methane 甲烷",
    "c2h6": "ethane 乙烷",
    "c2h4": "ethylene ethene 乙烯",
    "c2h2": "acetylene ethyne 乙炔",
    "co": "carbonmonoxide 一氧化碳",
    "co2": "carbondioxide c02 二氧化碳",
    "o2": "oxygen 氧气 氧",
    "n2": "nitrogen 氮气 氮",
    "h2o": "water moisture 微水 水分",
}
_GAS_OF = {name: gas for gas, names in _SPELLINGS.items() for name in (gas, *names.split())}
_CHINESE = "|".join(sorted((name for name in _GAS_OF if not name.isascii()), key=len, reverse=True))
_WORD = re.compile(rf"carbon[\s_-]*(?:mon|di)oxide|{_CHINESE}|[a-z0-9]+|(?:(?!{_CHINESE})[^\W_a-z0-9])+", re.I)
_MEASURES = (
    (re.compile(r"ppm[vw]?(?![a-z])|[μu]l\s*[/_]?\s*l(?![a-z])|mg\s*/\s*(?:kg|l)|×?10[-−]6", re.I), 1.0),
    (re.compile(r"ppbv?(?![a-z])|nl\s*/\s*l", re.I), 1e-3),
    (re.compile(r"ml\s*/\s*l", re.I), 1e3),
    (re.compile(r"(?:vol\.?\s*)?%(?:\s*vol)?|per\s*cent|pct", re.I), 1e4),
)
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


def plain(text: str) -> str:
    """Text without the differences that people don't mean: case, width, spacing and punctuation."""
    return re.sub(r"[\W_]+", "", unicodedata.normalize("NFKC", text).casefold())


def header_keys(header: str) -> tuple[str, str]:
    """A header for comparing with aliases: whole, and without remarks in brackets or a closing UTC."""
    bare = re.sub(r"\([^()]*\)|\[[^\[\]]*\]|[\s_](?:utc|gmt)\s*$", "", unicodedata.normalize("NFKC", header).lower())
    return plain(header), plain(bare)


def measure_scale(text: str) -> float | None:
    """The factor to ppm if the text is nothing but a measure, such as "(µL/L)"."""
    text = unicodedata.normalize("NFKC", text).strip(" ()[].")
    return next((scale for pattern, scale in _MEASURES if pattern.fullmatch(text)), None)


def is_concentration(gas: str, scale: float | None) -> bool:
    """Per cent is a concentration for air only: for fault gases it is a share, for water a saturation."""
    return scale != 1e4 or gas in ("o2", "n2")


def _respelt(word: str) -> str:
    """Mends a slip such as "Acetyline", unless it is near two gases: one letter parts ethane from ethene."""
    near = get_close_matches(plain(word), _GAS_OF, cutoff=0.87) if len(word) > 4 and plain(word) not in _GAS_OF else []
    return near[0] if len({_GAS_OF[name] for name in near}) == 1 else word


@lru_cache(maxsize=4096)
def gas_header(header: str) -> GasHeader | None:
    if len(header) > 200:
        return None
    prefix, _, name = unicodedata.normalize("NFKC", header).rpartition(":")
    if not name.strip():
        prefix, name = "", prefix
    scale = None
    for pattern, factor in _MEASURES:
        name, found = pattern.subn(" ", name)
        if found and scale is None:
            scale = factor
    words = _WORD.findall(name)
    words = [_respelt(word) for word in words]
    gases = {_GAS_OF[plain(word)] for word in words if plain(word) in _GAS_OF}
    rest = [word for word in words if plain(word) not in _GAS_OF and not _FILLER.fullmatch(word)]
    if len(gases) != 1 or _DERIVED.search(name) or _DERIVED.fullmatch(prefix.strip()):
        return None
    gas = gases.pop()
    if not is_concentration(gas, scale):
        return None
    # Beside the formula, a name may be spelt worse still.
    rest = [word for word in rest if not get_close_matches(plain(word), _SPELLINGS[gas].split(), cutoff=0.8)]
    if prefix.strip():
        return None if rest else GasHeader(gas, scale, " ".join(prefix.split()), is_prefixed=True)
    return GasHeader(gas, scale, " ".join(rest), is_prefixed=False)
