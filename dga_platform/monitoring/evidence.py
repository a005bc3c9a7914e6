"""What is known of each gas before any rule looks at it: one row per unit, source, day and gas."""

import numpy as np
import pandas as pd

from dga_platform.gases import CARBON_OXIDES, FAULT_GASES, GASES

# Ethane is left out: load and stray gassing make it in sound transformers.
KEY_GASES = ("h2", "ch4", "c2h4")
TOTAL_COLUMNS, INCREMENT_COLUMNS = ([f"{basis}_{gas}" for gas in FAULT_GASES] for basis in ("total", "increment"))
ONSET_DAYS = ["onset_on", "onset_earliest", "onset_latest"]

# Each is NaN where it is not known or does not apply.
FIGURES = (
    "ppm",  # the level
    "sustained_ppm",  # the level over the last few samples
    "lower_ppm",  # the lower level limit
    "upper_ppm",  # the upper one
    "serious_ppm",  # a level that nobody would ignore
    "usual_ppm",  # what this fluid makes when it is sound
    "ratio",  # C2H4/C2H2, on ethylene's row once there is enough of it
    "usual_ratio",  # its median in the unit's own past
    "watch_ratio",
    "act_ratio",
    "detection_ppm",  # the least that the instrument tells from nothing
    "rise_ppm",  # the rise that counts most
    "rise_days",  # the days that it took
    "rise_limit_ppm",  # the most that ordinary gassing and the instrument's error explain
    "jump_ppm",  # a monitor's newest reading, if it jumped and no other has confirmed it
    "jumped_from_ppm",  # the level that it left
    "jump_limit_ppm",  # the limit for a day's rise
    "onset_strength",  # the score that a fault has begun, over the one that raises an alarm; for its leading gas
    "rate_ppm_per_day",  # the rate since that onset
    "rate_error_ppm_per_day",
    "rate_ppm_per_year",  # a lab's long-run rate
    "rate_error_ppm_per_year",
    *TOTAL_COLUMNS,  # the gases of the same reading, to name a fault from
    *INCREMENT_COLUMNS,  # and what they rose by
)
# Each is False unless shown.
FACTS = (
    "is_slow",  # the rise took a monitor's longest window, or several lab samples
    "rose_last",  # a lab sample is surely higher than the two before it
    "is_surging",  # it rose by twice its limit in ten days, or as fast for longer
    "onset_is_brief",  # only the newest day shows it
    "hydrogen_rose",  # in the same reading
    "has_history",  # enough to show whether a level is steady
    "is_old",  # it has not grown for half a year, and is fading or under its serious level
    "is_accepted",  # a repair or a person has dealt with this level
    "is_stray",  # the mix is that of stray gassing
    "is_suspect",  # the lab sample is flagged
    "shares_tap_changer_oil",
    "lacks_ratio",  # ethylene or acetylene was not measured
    "lower_is_own",  # which limits are the kind's or the fluid's
    "upper_is_own",
    "lower_is_users",  # which limits come from dga.toml
    "upper_is_users",
    "rise_limit_is_users",
    "ratio_is_users",
)
# Switching in oil makes any amount of gas, so there these say nothing.
OF_AMOUNTS = ["lower_ppm", "upper_ppm", "rise_ppm", "rise_days", "rise_limit_ppm", "jump_ppm", "onset_strength"]


def evidence_frame(cases: pd.DataFrame, **values: np.ndarray) -> pd.DataFrame:
    """A row for each case and measured gas. Values are [cases, GASES], or [cases, 1] if the same for every gas."""
    case, gas = np.nonzero(~np.isnan(values["ppm"]))
    shape = values["ppm"].shape
    given = {name: np.broadcast_to(each, shape)[case, gas] for name, each in values.items()}
    columns = (
        dict.fromkeys(FIGURES, np.nan)
        | dict.fromkeys(FACTS, False)
        | dict.fromkeys(ONSET_DAYS, np.datetime64("NaT", "us"))
        | {"zone": "N"}  # in Duval's triangle 2
        | given
    )
    found = pd.DataFrame({"gas": pd.array(GASES, "str").take(gas), "case": case, **columns})
    found = pd.concat([cases.iloc[case].reset_index(drop=True), found], axis=1)
    found.loc[found.switches_in_oil, OF_AMOUNTS] = np.nan
    return with_comparisons(found)


def mixes(total: np.ndarray, increment: np.ndarray) -> dict[str, np.ndarray]:
    """[cases, GASES] arrays as the values of TOTAL_COLUMNS and INCREMENT_COLUMNS."""
    return {
        f"{basis}_{gas}": ppm[:, [GASES.index(gas)]]
        for basis, ppm in (("total", total), ("increment", increment))
        for gas in FAULT_GASES
    }


def with_comparisons(gas: pd.DataFrame) -> pd.DataFrame:
    """Adds the words that the rules are written in. A limit that does not apply is never passed."""
    return gas.assign(
        by_monitor=gas.source == "monitor",
        by_lab=gas.source == "lab",
        is_acetylene=gas.gas == "c2h2",
        is_ethane=gas.gas == "c2h6",
        is_ethylene=gas.gas == "c2h4",
        is_key_gas=gas.gas.isin(KEY_GASES),
        is_fault_gas=gas.gas.isin(FAULT_GASES),
        is_carbon_oxide=gas.gas.isin(CARBON_OXIDES),
        over_lower=gas.ppm > gas.lower_ppm,
        over_upper=gas.ppm > gas.upper_ppm,
        is_rising=gas.rise_ppm > gas.rise_limit_ppm,
        has_jumped=gas.jump_ppm.notna(),
        has_onset=gas.onset_strength > 1,
        gassing=np.fmax(gas.rise_ppm / gas.rise_limit_ppm, gas.onset_strength).clip(lower=0),
        severity=(gas.ppm / gas.upper_ppm.clip(lower=0.1)).mask(gas.switches_in_oil, gas.ratio / gas.act_ratio),
        is_unit_rising=(gas.rise_ppm > gas.rise_limit_ppm).groupby(gas.case).transform("any").astype(bool),
    )
