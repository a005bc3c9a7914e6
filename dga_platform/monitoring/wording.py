"""A judgement in plain words."""

import numpy as np

from dga_platform.gases import GAS_NAMES, GASES
from dga_platform.monitoring.status import ACT, IS_FAULT_GAS, ROUTINE, Judgement
from dga_platform.monitoring.trends import IS_ACETYLENE
from dga_platform.standards.limits import Limits

IEEE = "IEEE C57.104-2019"


def amount(ppm: float) -> str:
    return f"{ppm:,.0f}" if abs(ppm) >= 20 else f"{ppm:.1f}".removesuffix(".0")


def span(days: float) -> str:
    return "a day" if days == 1 else f"{days:.0f} days"


def finding(judged: Judgement, row: int, gas: int) -> str:
    name, level = GAS_NAMES[GASES[gas]], judged.level[row, gas]
    watch, act, rise = judged.watch[row, gas], judged.act[row, gas], judged.rise[row, gas]
    over = f"over its {'upper' if level > act else 'lower'} limit of {amount(act if level > act else watch)}"
    if judged.is_unconfirmed[row, gas]:
        return f"{name} jumped from {amount(level - rise)} to {amount(level)} ppm in the newest reading, unconfirmed"
    if rise > judged.rise_limit[row, gas]:
        words = f"{name} rose {amount(rise)} ppm in {span(judged.rise_days[row, gas])} to {amount(level)} ppm"
        return (
            f"{words}, {over}"
            if level > watch
            else f"{words}, where a rise of {amount(judged.rise_limit[row, gas])} is the limit"
        )
    unproven = judged.status[row, gas] == ACT and not IS_ACETYLENE[gas]
    steady = (
        ", with too little history to show that it is steady"
        if unproven
        else ""
        if np.isnan(rise)
        else " but not rising fast"
    )
    return f"{name} is {amount(level)} ppm, {over}{steady}"


def reason(judged: Judgement, row: int, leading: int) -> str:
    """The leading gas, then the others that passed a limit, then what was not measured."""
    status = judged.status[row]
    if status[leading] == ROUTINE:
        words = "No gas is rising fast" if np.isnan(judged.act[row]).all() else "No gas is over a level or rate limit"
    else:
        others = [
            gas for gas in np.argsort(-np.nan_to_num(status), kind="stable") if status[gas] > ROUTINE and gas != leading
        ]
        notable = [gas for gas in others if status[gas] == ACT or judged.rise[row, gas] > judged.rise_limit[row, gas]]
        words = "; ".join(finding(judged, row, gas) for gas in [leading, *notable[:2]])
        rest = [GAS_NAMES[GASES[gas]] for gas in others if gas not in notable[:2]]
        words = words[0].upper() + words[1:] + (f"; also over a limit: {', '.join(rest)}" if rest else "")
    missing = [GAS_NAMES[GASES[gas]] for gas in np.flatnonzero(np.isnan(status) & IS_FAULT_GAS)]
    return f"{words}. Not measured: {', '.join(missing)}." if missing else f"{words}."


def limit_passed(
    judged: Judgement, limits: Limits, row: int, gas: int, *, is_monitor: bool, shares_tap_changer_oil: bool
) -> tuple[float, float, str]:
    """The value that set a gas's status, the limit that it passed, and where that comes from."""
    level, rising = judged.level[row, gas], judged.rise[row, gas] > judged.rise_limit[row, gas]
    if level > judged.act[row, gas] and not judged.is_unconfirmed[row, gas]:
        value, limit, number = level, judged.act[row, gas], 2
    elif rising:
        value, limit, number = judged.rise[row, gas], judged.rise_limit[row, gas], 3
    else:
        value, limit, number = level, judged.watch[row, gas], 1
    kind = f"rise in {span(judged.rise_days[row, gas])}" if number == 3 else "level"
    if limits.overridden[f"ieee_table_{number}"][row, gas]:
        return value, limit, f"dga.toml, {kind}"
    if number < 3 and IS_ACETYLENE[gas] and shares_tap_changer_oil:
        return value, limit, "IEC 60599 typical level with a communicating tap changer"
    adapted = ", adapted" if number == 3 or (IS_ACETYLENE[gas] and is_monitor) else ""
    return value, limit, f"{IEEE} Table {number}{adapted}, {kind}"
