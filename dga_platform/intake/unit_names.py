"""A unit's full name, from the columns that say which transformer and which of its compartments a row is about."""

import pandas as pd

from dga_platform.equipment import is_main_tank
from dga_platform.intake.words import plain

_BLANKS = ("", "na", "none", "null", "nan", "unknown")


def is_blank(text: str) -> bool:
    return plain(text) in _BLANKS


def full_names(frame: pd.DataFrame, *, main_tank_as_written: bool = False) -> pd.Series:
    """As in "North T1 66-11/A/OLTC". The main tank adds nothing, and an unknown code is never taken for it."""
    names = frame["unit_id"].astype("str")
    if "unit_prefix" in frame:
        names = frame["unit_prefix"] + " " + names
    if "unit_suffix" in frame:
        names = _joined(names, " ", frame["unit_suffix"].str.replace("/", "-"))
    if "phase" in frame:
        names = _joined(names, "/", frame["phase"])
    if "compartment" in frame:
        is_kept = main_tank_as_written and "phase" not in frame
        names = _joined(names, "/", frame["compartment"] if is_kept else _unless_main(frame["compartment"]))
    if own := [_unless_main(frame[name]) for name in ("equipment_type", "tank") if name in frame]:
        kind, tank = own[0], own[-1]
        names = _joined(names, "/", _joined(kind, " ", tank.mask(tank == kind)).fillna(tank))
    return _joined(names, "/", frame["part"]) if "part" in frame else names


def _joined(names: pd.Series, mark: str, parts: pd.Series) -> pd.Series:
    is_given = parts.fillna("") != ""
    return names.mask(is_given, names + mark + parts) if is_given.any() else names


def _unless_main(parts: pd.Series) -> pd.Series:
    main = [word for word in parts.dropna().unique() if is_blank(word) or is_main_tank(word)]
    return parts.mask(parts.isin(main))
