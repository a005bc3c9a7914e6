"""The plots of `dga evaluate gaps`."""

from collections.abc import Collection
from pathlib import Path

import numpy as np
import pandas as pd
from matplotlib.dates import AutoDateLocator, ConciseDateFormatter
from matplotlib.figure import Figure

from dga_platform.gases import GAS_NAMES, GASES
from dga_platform.imputation.rivals import PAPER_BPMF, STRAIGHT_LINE
from dga_platform.imputation.trials import TEMPORAL
from dga_platform.series.history import Panel

COLOURS = {TEMPORAL: "#0072b2", PAPER_BPMF: "#d55e00", STRAIGHT_LINE: "#009e73"}
GREY = "#999999"
AROUND = pd.Timedelta(days=25)


def errors(ratios: pd.Series, hidden_tests: Collection[str], path: Path) -> None:
    """One chart per test, from error ratios indexed by test and method."""
    tests = ratios.index.unique("test")
    figure = Figure(figsize=(12, 2.9 * -(-len(tests) // 2)), layout="constrained")
    for place, test in enumerate(tests, start=1):
        axes, own = figure.add_subplot(-(-len(tests) // 2), 2, place), ratios[test].iloc[::-1]
        bars = axes.barh(own.index, own, color=[COLOURS.get(method, GREY) for method in own.index])
        axes.bar_label(bars, fmt="%.2f", padding=3, bbox={"color": "white", "pad": 0})
        axes.axvline(1, color="black", linewidth=0.7, zorder=0)
        axes.margins(x=0.12)
        reference = "a straight line" if test in hidden_tests else '"no change"'
        axes.set(title=test, xlabel=f"mean error over that of {reference}")
    figure.savefig(path, dpi=100)


def examples(rows: pd.DataFrame, panel: Panel, path: Path) -> None:
    """For each test, the newest gap of the series on which temporal BPMF has its median error ratio."""
    tests = rows.groupby("test", sort=False)
    figure = Figure(figsize=(12, 3.4 * -(-len(tests) // 2)), layout="constrained")
    for place, (test, tried) in enumerate(tests, start=1):
        axes = figure.add_subplot(-(-len(tests) // 2), 2, place)
        unit_id, gas = _typical_series(tried[tried.method == TEMPORAL])
        gap = tried[(tried.unit_id == unit_id) & (tried.gas == gas)]
        gap = gap[gap.day > gap.day.max() - 2 * AROUND]
        measured = pd.Series(panel.ppm[panel.unit_ids.index(unit_id), :, GASES.index(gas)], panel.days)
        axes.plot(measured[gap.day.min() - AROUND : gap.day.max() + AROUND], ".", color="black", label="measured")
        for method, colour in COLOURS.items():
            fill = gap[gap.method == method]
            axes.plot(fill.day, fill.p50, color=colour, label=method)
            if method == TEMPORAL:
                axes.fill_between(fill.day, fill.p10, fill.p90, color=colour, alpha=0.2, lw=0, label="its 80% band")
        axes.xaxis.set_major_formatter(ConciseDateFormatter(AutoDateLocator()))
        axes.set_title(f"{test}: {unit_id}", parse_math=False)
        axes.set_ylabel(f"{GAS_NAMES[gas]}, ppm")
    figure.legend(*axes.get_legend_handles_labels(), loc="outside lower center", ncols=5)
    figure.savefig(path, dpi=100)


def _typical_series(rows: pd.DataFrame) -> tuple[str, str]:
    missed = np.abs(rows[["p50", "reference"]].sub(rows.actual, axis=0)).groupby([rows.unit_id, rows.gas]).mean()
    ranked = (missed.p50 / missed.reference).sort_values()
    return ranked.index[ranked.count() // 2]
