"""Comparing incoming rows with stored ones: what is new, what is known, and what corrects what."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from dga_platform.intake.gas_rows import join_flags, split_flags


@dataclass(frozen=True)
class Identity:
    keys: list[str]
    carried: list[str]
    """A correction that leaves one of these blank keeps the earlier value."""
    others: list[str]

    @property
    def values(self) -> list[str]:
        return self.carried + self.others


@dataclass(frozen=True)
class Reconciled:
    current: pd.DataFrame
    superseded: pd.DataFrame
    """Stored rows, which have a `row_id`, and incoming rows that a later line of the same file corrects."""
    repeats: pd.DataFrame
    """Runs of stored rows that came again unchanged, and in `inherited` the values that they came without."""
    added: int
    corrected: int


def reconcile(stored: pd.DataFrame, incoming: pd.DataFrame, identity: Identity) -> Reconciled:
    """`incoming` is in the file's order; of several rows with one key, the last holds."""
    incoming = incoming.assign(inherited=0, row_id=-1)
    rows = pd.concat([stored, incoming[stored.columns]], ignore_index=True) if len(stored) else incoming[stored.columns]
    # Readings are stored fastest in the order of their keys; cases must keep the file's, for their audit.
    key = rows.groupby(identity.keys, sort=len(identity.keys) > 1).ngroup().to_numpy()
    order = np.argsort(key, kind="stable")
    rows, key = rows.iloc[order].reset_index(drop=True), key[order]
    is_alone = np.bincount(key)[key] == 1
    fresh = rows[is_alone & (rows["row_id"] < 0)]

    chains, key = rows[~is_alone].reset_index(drop=True), key[~is_alone]
    chains = carry_forward(chains, key, identity)
    is_stored, is_first, is_last = (chains["row_id"] >= 0).to_numpy(), _starts(key), _starts(key[::-1])[::-1]
    chain = np.cumsum(is_first) - 1
    values = chains[identity.values]
    is_repeat = is_stored[is_first] & _same(values[is_first], values[is_last])
    left_blank = np.bitwise_and.reduceat(np.where(is_stored, -1, chains["inherited"]), np.flatnonzero(is_first))
    is_kept = ~is_repeat[chain] & (is_first | ~_same(values, values.shift()))
    versions, holds = chains[is_kept], _starts(key[is_kept][::-1])[::-1]
    return Reconciled(
        current=pd.concat([fresh, versions[holds]], ignore_index=True),
        superseded=versions[~holds],
        repeats=_runs(chains["row_id"].to_numpy()[is_first][is_repeat], left_blank[is_repeat]),
        added=len(fresh) + int((is_first & ~is_stored).sum()),
        corrected=int((is_kept & ~is_first).sum()),
    )


def contradicted(rows: pd.DataFrame, identity: Identity) -> pd.DataFrame:
    """The rows with a value that a later row with the same key changes."""
    shared = rows[rows.duplicated(identity.keys, keep=False)]
    values = [name for name in identity.values if name in rows]
    last = shared.groupby(identity.keys)[values].transform("last")
    return shared[(shared[values].notna() & (shared[values] != last)).any(axis=1)]


def carry_forward(versions: pd.DataFrame, key: np.ndarray, identity: Identity) -> pd.DataFrame:
    """Fills each version's blanks from those before it, and marks in the bits of `inherited` which were filled."""
    if versions.empty or not identity.carried:
        return versions
    stated = versions[identity.carried]
    filled = stated.groupby(key).ffill()
    bits = (stated.isna() & filled.notna()).to_numpy() @ (1 << np.arange(len(identity.carried)))
    carried = versions.assign(
        **{name: filled[name] for name in identity.carried}, inherited=versions["inherited"] | bits
    )
    if "below_limit" in identity.others and versions["below_limit"].notna().any():
        carried["below_limit"] = join_flags(split_flags(versions).groupby(key).ffill())
    return carried


def replayed(versions: pd.DataFrame, identity: Identity) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The current and the superseded rows, worked out again after some versions were taken back."""
    versions = versions.sort_values([*identity.keys, "row_id"], ignore_index=True)
    bits = versions["inherited"].to_numpy()
    own = {name: versions[name].mask(bits >> place & 1 == 1) for place, name in enumerate(identity.carried)}
    key = versions.groupby(identity.keys).ngroup().to_numpy()
    versions = carry_forward(versions.assign(**own, inherited=0), key, identity)
    holds = _starts(key[::-1])[::-1]
    return versions[holds], versions[~holds]


def handed_over(rows: pd.DataFrame, repeats: pd.DataFrame) -> pd.DataFrame:
    """Gives each row that later imports also held to the earliest of them, with only the values that they stated."""
    rows = rows.sort_values("row_id")
    owners, blanks = rows["import_id"].to_numpy(copy=True), np.full(len(rows), -1)
    runs = repeats.assign(
        start=np.searchsorted(rows["row_id"], repeats["first_row_id"]),
        end=np.searchsorted(rows["row_id"], repeats["last_row_id"], side="right"),
    )
    runs = runs[runs["end"] > runs["start"]].sort_values("import_id", ascending=False)
    for owner, left_blank, start, end in runs[["import_id", "inherited", "start", "end"]].to_numpy():
        owners[start:end] = owner
        blanks[start:end] &= left_blank
    return rows.assign(import_id=owners, inherited=np.maximum(blanks, 0))


def _runs(row_ids: np.ndarray, inherited: np.ndarray) -> pd.DataFrame:
    rows = pd.DataFrame({"row_id": row_ids, "inherited": inherited}).sort_values("row_id", ignore_index=True)
    run = ((rows["row_id"].diff() != 1) | (rows["inherited"].diff() != 0)).cumsum()
    return rows.groupby(run.to_numpy()).agg(
        first_row_id=("row_id", "first"), last_row_id=("row_id", "last"), inherited=("inherited", "first")
    )


def _starts(key: np.ndarray) -> np.ndarray:
    return np.diff(key, prepend=key[:1] - 1) != 0


def _same(one: pd.DataFrame, other: pd.DataFrame) -> np.ndarray:
    one, other = one.reset_index(drop=True), other.reset_index(drop=True)
    return (one.eq(other) | (one.isna() & other.isna())).all(axis=1).to_numpy()
