"""What a file of readings holds besides gases: the quantities of `quantities.py`, and each sample's details."""

import re
from dataclasses import dataclass
from functools import lru_cache

import pandas as pd

from dga_platform.fluids import FLUIDS, UNKNOWN_FLUID
from dga_platform.intake.fields import Field, named
from dga_platform.intake.names import gases_named
from dga_platform.intake.unit_names import is_blank
from dga_platform.intake.words import mentions, plain, unaccented
from dga_platform.quantities import COMPOSITE_GAS, QUANTITIES, Quantity, factor_stated, quantity_spelt

MEASUREMENT_FIELDS = tuple(Field(name, "measurement") for name in QUANTITIES)
DETAIL_FIELDS = tuple(named(name, "detail") for name in ("lab", "sample_number", "comment"))
FLUID = named("fluid", "detail")
DETAILS = [field.name for field in DETAIL_FIELDS]
LEFT_OUT = "left_out"
"""A frame's column for why a measurement was not kept. The rest of its row is."""


@dataclass(frozen=True)
class MeasurementHeader:
    quantity: Quantity
    factor: float | None
    """To the quantity's unit, if the header names a measure."""
    part: str


def header_words(header: str) -> str:
    """As the patterns of a quantity expect them."""
    text = re.sub(r"(?<=\d),(?=\d)", ".", unaccented(header[:200]).casefold()).replace("%", " % ")
    return " ".join(re.sub(r"[^\w%.]|_|(?<!\d)\.|\.(?!\d)", " ", text).split())


@lru_cache(maxsize=4096)
def measurement_header(header: str) -> MeasurementHeader | None:
    """None also for a column about a quantity, such as its limit."""
    prefix, _, name = header.rpartition(":")
    for part, words in ((prefix, header_words(name)), ("", header_words(header))):
        quantity = QUANTITIES.get(words.replace(" ", "_")) or quantity_spelt(words)
        if quantity and not mentions(header, "unread", "about_quantities"):
            # A composite figure is often labelled as hydrogen.
            other_gases = gases_named(header) - ({"h2"} if quantity.name == COMPOSITE_GAS else set())
            return None if other_gases else MeasurementHeader(quantity, factor_stated(quantity, words), part.strip())
    return None


def missing_measure(header: str) -> str | None:
    """What to tell of a column that cannot be read without its unit."""
    found = measurement_header(header)
    if found and found.quantity.needs_measure and found.factor is None:
        option = f"--column '{header}={found.quantity.name} ppb'"
        return f"{header!r} is not read, as it may be in ppb or ppm; say which, as with {option}"
    return None


def fluid_named(word: str) -> str | None:
    return next((name for name, fluid in FLUIDS.items() if re.fullmatch(fluid.spellings, plain(word))), None)


def fluid_of(cells: pd.Series) -> pd.Series:
    given = [word for word in cells.dropna().unique() if not is_blank(word)]
    return cells.map({word: fluid_named(word) or UNKNOWN_FLUID.name for word in given}).astype("str")


def stated_fluids(readings: pd.DataFrame) -> pd.DataFrame:
    """Each unit's fluid by its newest row that gives one, and the `word` for it."""
    stated = readings[["unit_id", "sampled_at"]].assign(fluid=fluid_of(readings["fluid"]), word=readings["fluid"])
    return stated.dropna().sort_values("sampled_at", kind="stable").drop_duplicates("unit_id", keep="last")
