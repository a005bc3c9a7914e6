"""The network beside simpler and heavier methods, on a split by time."""

import logging

import numpy as np
import pandas as pd

from dga_platform.errors import UserError
from dga_platform.meters.factors import BANDS, FACTORS, FAULT, LEVELS, UNKNOWN, Codes, States, count, encode
from dga_platform.meters.learning import Fitter, learn
from dga_platform.meters.scores import score, split_by_time
from dga_platform.meters.settings import MeterSettings

log = logging.getLogger(__name__)

BOOSTING_ROUNDS = 200


def compare(failures: pd.DataFrame, settings: MeterSettings) -> pd.DataFrame:
    """A row per level and method. Each learns from the earlier failures alone, and is scored on the newest."""
    if len(failures) < settings.min_failures:
        raise UserError(
            f"comparing methods needs {settings.min_failures:,} meter failures with a fault type, and there are "
            f"{len(failures):,}: load more with `dga import meters`"
        )
    earlier, later = split_by_time(failures)
    fitter = Fitter(earlier)
    states, codes, asked = fitter.states, fitter.codes, encode(later, fitter.states)
    log.info("training the network and XGBoost on %s failures", f"{len(earlier):,}")
    network = learn(earlier, settings)[0].predict(later)
    boosted = _xgboost(codes, states, asked)
    rows = []
    for level, node in LEVELS.items():
        known = later[node].notna().to_numpy()
        if node not in states or not known.any():
            continue
        shares = count(codes, states, [node]) + 1
        methods = {
            "K2 network": network[node],
            "commonest class": np.tile(shares / shares.sum(), (len(later), 1)),
            "naive Bayes": _naive_bayes(codes, states, asked, node),
            "XGBoost": boosted if node == FAULT else boosted @ fitter.network({FAULT: ()}).tables[node],
        }
        for method, chances in methods.items():
            scores = score(chances[known], asked[node][known])
            rows.append(
                {"level": level, "method": method, **scores, "learned_from": len(earlier), "scored": known.sum()}
            )
    return pd.DataFrame(rows)


def as_text(results: pd.DataFrame) -> str:
    shown = results[["level", "method", "top_1", "top_3", "log_loss"]].to_string(
        index=False,
        header=["level", "method", "top-1", "top-3", "log loss"],
        formatters={"top_1": "{:.1%}".format, "top_3": "{:.1%}".format, "log_loss": "{:.3f}".format},
    )
    learned, scored = results.learned_from.max(), results.scored.max()
    return f"Learned from {learned:,} failures, scored on the {scored:,} that came after.\n{shown}"


def _naive_bayes(codes: Codes, states: States, asked: Codes, node: str) -> np.ndarray:
    """With add-one smoothing. An unknown factor is left out."""
    chances = np.tile(count(codes, states, [node]) + 1.0, (len(asked[node]), 1))
    for factor in (each for each in FACTORS if each in states):
        counts, known = count(codes, states, [factor, node]) + 1, asked[factor] != UNKNOWN
        chances[known] *= (counts / counts.sum(axis=0))[asked[factor][known]]
    return chances / chances.sum(axis=1, keepdims=True)


def _xgboost(codes: Codes, states: States, asked: Codes) -> np.ndarray:
    """Boosted trees for the type, stopped early on the newest tenth of the training rows."""
    import xgboost

    factors, faults = [factor for factor in FACTORS if factor in states], len(states[FAULT])
    if not factors or faults == 1:
        return np.tile(np.bincount(codes[FAULT]) / len(codes[FAULT]), (len(asked[FAULT]), 1))

    def matrix(source: Codes, rows: slice) -> "xgboost.DMatrix":
        return xgboost.DMatrix(
            np.column_stack([source[factor][rows] for factor in factors]),
            source[FAULT][rows].clip(0),
            missing=UNKNOWN,
            feature_types=["q" if factor in BANDS else "c" for factor in factors],
            enable_categorical=True,
        )

    cut = int(0.9 * len(codes[FAULT]))
    booster = xgboost.train(
        {"objective": "multi:softprob", "num_class": faults, "eta": 0.3, "max_depth": 4, "min_child_weight": 5},
        matrix(codes, slice(cut)),
        BOOSTING_ROUNDS,
        evals=[(matrix(codes, slice(cut, None)), "newest")],
        early_stopping_rounds=10,
        verbose_eval=False,
    )
    return booster.predict(matrix(asked, slice(None)), iteration_range=(0, booster.best_iteration + 1))
