"""Lab samples that may not show the oil as it is. A doubt has the day on which it could first be raised.

A suspect sample can raise a status. It is never a baseline, and never clears a unit.
"""

from typing import NamedTuple

import numpy as np
import pandas as pd

from dga_platform.arrays import nan_median
from dga_platform.gases import FAULT_GASES, by_gas, is_gas, of_gas, ppm_columns
from dga_platform.series.baselines import DETECTED, TELLING_PPM, any_gas_rose, describe_fall, looks_degassed
from dga_platform.series.days import day_numbers, numbered_days
from dga_platform.series.lab_samples import KEY

AIR, GAS_LOSS, ODD_BOTTLE, BATCH = "air", "gas loss", "odd bottle", "lab batch"

# More gas than oil can hold. Oil that is saturated with air has about 30,000 ppm of oxygen and 65,000 of nitrogen.
MOST_OXYGEN_PPM, MOST_OXYGEN_TO_NITROGEN, SATURATED_OXYGEN_PPM = 45_000, 0.7, 30_000
# Air in the bottle: oxygen jumps by both of these, and one of the two least soluble gases falls under its share.
OXYGEN_MULTIPLE, OXYGEN_JUMP_PPM = 2.5, 8_000
AIR_LEAVES = by_gas(h2=0.6, co=0.8)
# An odd bottle: a fault gas that was at least this high, and the fault gases in all, fall under this share.
NOTABLE_PPM = by_gas(h2=100, ch4=75, c2h6=90, c2h4=50, c2h2=5)
ODD_SHARE = 1 / 3
# So many such samples in a row show that the oil really has changed.
BELIEVED_AFTER = {AIR: 3, GAS_LOSS: 2, ODD_BOTTLE: 2}
COPY_NEEDS_GASES = 5
# Distances are root mean squares of the gases' log ratios.
FAR_FROM_OWN, NEAR_TO_OTHER = 0.8, 0.25
BATCH_DAYS, BATCH_UNITS, BATCH_SHARE, BATCH_MULTIPLE = 4, 10, 0.6, 1.4


class Screened(NamedTuple):
    suspects: pd.DataFrame  # rows of `suspect_samples`
    starts: pd.DataFrame  # rows of `baseline_starts`


def screen(samples: pd.DataFrame, doubts: pd.DataFrame, treatments: pd.DataFrame) -> Screened:
    """`samples` and `doubts` are a whole fleet's, from `lab_samples`; `treatments` has the logged unit_id and day."""
    logged = treatments[KEY].assign(treated_on=treatments.day).sort_values("day")
    treated_on = pd.merge_asof(samples[KEY].reset_index().sort_values("day"), logged, on="day", by="unit_id")
    treated_on = treated_on.set_index("index").treated_on.sort_index()
    # A series is a unit's samples from one logged treatment to the next.
    samples = samples.assign(series=samples.groupby([samples.unit_id, treated_on], dropna=False, sort=False).ngroup())
    at_once = pd.concat([doubts, _bubbles(samples), _copies(samples), _swaps(samples)])
    standing = pd.concat([at_once.assign(known_on=at_once.day), _shifted_batches(samples)])
    falls, starts = _falls(samples, standing)
    suspects = pd.concat([standing, falls], ignore_index=True)
    return Screened(suspects.sort_values([*KEY, "flag"], ignore_index=True), starts)


def _bubbles(samples: pd.DataFrame) -> pd.DataFrame:
    oxygen, nitrogen = samples.o2_ppm, samples.n2_ppm
    too_much = (oxygen > MOST_OXYGEN_PPM) | (
        (oxygen > MOST_OXYGEN_TO_NITROGEN * nitrogen) & (oxygen > SATURATED_OXYGEN_PPM / 2)
    )
    reason = "more oxygen than oil takes up from air: a bubble, or a wrong column"
    return samples.loc[too_much, KEY].assign(flag="bubble", reason=reason)


def _copies(samples: pd.DataFrame) -> pd.DataFrame:
    """The first of identical samples is believed, unless another shares its day."""
    full = samples[(samples[ppm_columns()] > 0).sum(axis=1) >= COPY_NEEDS_GASES]
    alike = full[full.duplicated(ppm_columns(), keep=False)]
    alike = alike.assign(group=alike.groupby(ppm_columns(), dropna=False).ngroup()).sort_values(["day", "unit_id"])
    first, second = (alike.groupby("group").nth(place).set_index("group").loc[alike.group] for place in (0, 1))
    is_first = ~alike.group.duplicated().to_numpy()
    other = first[KEY].set_axis(alike.index).where(pd.Series(~is_first, alike.index), second[KEY].set_axis(alike.index))
    reason = "every gas is the same as in the sample of " + other.unit_id + " on " + other.day.dt.strftime("%F")
    return alike[KEY].assign(flag="copied", reason=reason)[other.day <= alike.day]


def _swaps(samples: pd.DataFrame) -> pd.DataFrame:
    """Two bottles of one day, each far from its own unit's last sample and close to the other's."""
    from scipy.spatial import KDTree

    now = np.log(samples[ppm_columns()] + TELLING_PPM / 2) / np.sqrt(len(TELLING_PPM))
    before = now.groupby(samples.series).shift()
    misfits = samples[np.sqrt(((now - before) ** 2).sum(axis=1, skipna=False)) > FAR_FROM_OWN]
    now, before = now.loc[misfits.index].to_numpy(), before.loc[misfits.index].to_numpy()
    day = day_numbers(misfits.day)[:, None]
    # With the day as a coordinate, bottles of different days are never near.
    distance, partner = KDTree(np.hstack([day, now, before])).query(np.hstack([day, before, now]))
    swapped = distance < NEAR_TO_OTHER * np.sqrt(2)
    reason = (
        "it fits the history of "
        + misfits.unit_id.iloc[partner[swapped]]
        + ", whose bottle of that day fits this unit's"
    )
    return misfits.loc[swapped, KEY].assign(flag="swapped", reason=reason.array)


def _shifted_batches(samples: pd.DataFrame) -> pd.DataFrame:
    """Most of the units sampled within a few days moved the same way, which transformers do not."""
    ppm = samples[ppm_columns()]
    moves = []
    # Against both of the last two samples, so that coming back from a shifted batch is no shift.
    for back in (1, 2):
        before = ppm.groupby(samples.series).shift(back).to_numpy()
        moves.append(nan_median(ppm.to_numpy() / np.where(before > TELLING_PPM, before, np.nan), axis=1))
    compared = samples.loc[~np.isnan(moves[0]), KEY]
    directions = {"fell": np.fmax(*moves) < 1 / BATCH_MULTIPLE, "rose": np.fmin(*moves) > BATCH_MULTIPLE}
    # Each sample is in the batches that end on its day and on the next few.
    members = pd.concat([compared.assign(known_on=compared.day + pd.Timedelta(days=n)) for n in range(BATCH_DAYS)])
    members = members[members.known_on.isin(compared.day)]
    sampled = members.groupby("known_on").unit_id.nunique()
    found = []
    for word, has_moved in directions.items():
        moved = members[has_moved[members.index]]
        count, among = (moved.known_on.map(each) for each in (moved.groupby("known_on").unit_id.nunique(), sampled))
        reason = (
            f"gases {word} in " + count.astype("str") + " of the " + among.astype("str")
            + f" units sampled within {BATCH_DAYS} days: an effect of the lab or of the sampling"
        )  # fmt: skip
        in_batch = ((among >= BATCH_UNITS) & (count >= BATCH_SHARE * among)).to_numpy()
        found.append(moved.assign(flag=BATCH, reason=reason.array)[in_batch])
    return pd.concat(found).sort_values("known_on", kind="stable").drop_duplicates(KEY)


def _falls(samples: pd.DataFrame, standing: pd.DataFrame) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Each sample against the last trusted one. A fall is suspect until later samples bear it out."""
    ppm, oxygen, day = samples[ppm_columns()].to_numpy(), samples.o2_ppm.to_numpy(), day_numbers(samples.day)

    def doubted_from(doubts: pd.DataFrame) -> np.ndarray:
        return day_numbers(samples[KEY].join(doubts.groupby(KEY).known_on.min(), on=KEY).known_on, float)

    doubted, in_batch = doubted_from(standing), doubted_from(standing[standing.flag == BATCH])
    flag, lifted_on = np.full(len(samples), "", dtype=object), np.full(len(samples), np.nan)
    reference, in_a_row = np.arange(len(samples)), np.zeros(len(samples), dtype=int)
    has_reference, is_low = np.zeros((2, len(samples)), dtype=bool)
    for place, rows in samples.groupby(samples.groupby("series").cumcount()).indices.items():
        if place == 0:
            continue
        last = rows - 1
        last_is_trusted = (flag[last] == "") & ~(doubted[last] <= day[rows])
        reference[rows] = np.where(last_is_trusted, last, reference[last])
        has_reference[rows] = last_is_trusted | has_reference[last]
        before = reference[rows]
        kinds = _kinds_of_fall(ppm[rows], ppm[before], oxygen[rows], oxygen[before])
        kind = np.where(has_reference[rows], np.select(list(kinds.values()), list(kinds), ""), "")
        is_low[rows] = kind != ""
        in_a_row[rows] = np.where(is_low[rows], np.where(last_is_trusted, 0, in_a_row[last]) + 1, 0)
        needed = np.select([kind == name for name in BELIEVED_AFTER], list(BELIEVED_AFTER.values()), np.inf)
        believed = in_a_row[rows] >= needed
        flag[rows] = np.where(believed, "", kind)
        lifted_on[last[believed]] = day[rows[believed]]

    rows = np.flatnonzero(flag != "")
    fell = pd.Series([describe_fall(ppm[reference[row]], ppm[row]) for row in rows], rows, dtype="str")
    meanings = {
        AIR: "oxygen jumped as other gases fell, as when air gets into the bottle: ",
        GAS_LOSS: "gases fell, as after a leak from the bottle or a treatment that was not logged: ",
        ODD_BOTTLE: "the fault gases fell while the carbon oxides held, as with another unit's bottle: ",
    }
    falls = samples.loc[rows, KEY].assign(flag=pd.array(flag[rows], "str"), lifted_on=numbered_days(lifted_on[rows]))
    falls = falls.assign(known_on=falls.day, reason=falls.flag.map(meanings).astype("str") + fell)
    degassed = falls[falls.lifted_on.notna() & (falls.flag != ODD_BOTTLE) & ~(in_batch[rows] <= lifted_on[rows])]
    starts = degassed[KEY].assign(
        source="lab", cause=DETECTED, known_on=degassed.lifted_on, reason=fell[degassed.index]
    )
    return falls, starts


def _kinds_of_fall(
    ppm: np.ndarray, before: np.ndarray, oxygen: np.ndarray, oxygen_before: np.ndarray
) -> dict[str, np.ndarray]:
    oxygen_jumped = (oxygen > OXYGEN_MULTIPLE * oxygen_before) & (oxygen > oxygen_before + OXYGEN_JUMP_PPM)
    lost_to_air = ((before > TELLING_PPM) & (ppm < AIR_LEAVES * before)).any(axis=1)
    in_both = is_gas(*FAULT_GASES) & ~np.isnan(ppm + before)
    weight_now, weight_before = (np.where(in_both, each / NOTABLE_PPM, 0) for each in (ppm, before))
    collapsed = (weight_before.max(axis=1) >= 1) & (weight_now.sum(axis=1) < ODD_SHARE * weight_before.sum(axis=1))
    has_oxides = ~np.isnan(of_gas(ppm + before, "co"))
    return {
        AIR: oxygen_jumped & lost_to_air,
        GAS_LOSS: looks_degassed(ppm, before) & (has_oxides | collapsed),
        ODD_BOTTLE: collapsed & ~any_gas_rose(ppm, before),
    }
