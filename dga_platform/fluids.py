"""The insulating fluids. Each is one entry, with its names, its gas thresholds and its lines in Duval's triangle."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import NamedTuple


class EthyleneLines(NamedTuple):
    """Where the zones of Duval's triangle meet, in per cent of ethylene."""

    d1_d2: float
    t1_t2: float
    t2_t3: float


TRIANGLE_1 = EthyleneLines(23, 20, 50)


@dataclass(frozen=True)
class Fluid:
    name: str
    spellings: str  # a pattern for the whole name, in lower case and without spaces or punctuation
    lines: EthyleneLines = TRIANGLE_1
    thresholds: Mapping[str, float] = field(default_factory=dict)  # ppm; a gas left out has mineral oil's limits
    standard: str = ""  # where they come from
    steady_ethane_ppm: float = 0  # sound fluid makes this much, and then stops
    remark: str = ""  # what every verdict says of an assumption


MINERAL = Fluid(
    "mineral",
    "(un|non)?(inhibited)?(mineral|naphthenic|paraffinic|transformer|insulating)?(insulating)?(oil)?|min|mo"
    "|(nynas|nytro|(shell)?diala|hyvolt).*|(aceite|oleo)(mineral)?|(huile)?minerale|mineralol|минеральное(масло)?|矿物油",
)
_SOYBEAN = {"h2": 112, "ch4": 20, "c2h6": 232, "c2h4": 18, "c2h2": 1, "co": 161}
_SOYBEAN_LINES = EthyleneLines(25, 43, 63)
_ESTERS = "IEEE C57.155-2014"
# Its limits are the strictest, so a fault is not missed.
UNKNOWN_FLUID = Fluid("other", "other", remark="The fluid is not known here, and is judged as mineral oil.")

FLUIDS = {
    fluid.name: fluid
    for fluid in (
        MINERAL,
        Fluid(
            "natural ester",
            "(naturalester|esternatural|esternaturel|vegetable|soy(bean)?(ester)?)(oil|fluid)?(fr3)?"
            "|(cargill)?(envirotemp)?fr3(fluid)?|midelen.*|(aceite|oleo)vegetal|天然酯|植物油",
            _SOYBEAN_LINES, _SOYBEAN, _ESTERS, steady_ethane_ppm=400,
        ),
        Fluid(
            "sunflower ester",
            "(higholeic)?sunflower(ester|oil)?|biotemp",
            EthyleneLines(20, 52, 81),
            {"h2": 35, "ch4": 25, "c2h6": 58, "c2h4": 16, "c2h2": 0, "co": 497}, _ESTERS,
        ),
        Fluid(
            "synthetic ester",
            "(syntheticester|estersintetico|estersynthetique)(oil|fluid)?|midel(7131)?|envirotemp(200|360)|合成酯",
            EthyleneLines(26, 39, 68),
            {"h2": 64, "ch4": 104, "c2h6": 124, "c2h4": 150, "c2h2": 13, "co": 1344}, _ESTERS,
        ),
        Fluid(
            "ester",
            "ester(oil|fluid)?",
            _SOYBEAN_LINES, _SOYBEAN, _ESTERS, steady_ethane_ppm=400,
            remark="The ester is taken to be a natural one.",
        ),
        Fluid(
            "silicone",
            "sil|sili[ck]on[ea]?(oil|fluid|ol)?|硅油",
            EthyleneLines(9, 16, 46),
            {"h2": 200, "ch4": 100, "c2h6": 30, "c2h4": 30, "c2h2": 1, "co": 3000, "co2": 30000}, "IEEE C57.146-2005",
        ),
        UNKNOWN_FLUID,
    )
}  # fmt: skip
AS_MINERAL = (MINERAL.name, UNKNOWN_FLUID.name)
