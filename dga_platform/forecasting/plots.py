"""Plots for the comparison of forecasters."""

import pandas as pd
from matplotlib.dates import AutoDateLocator, ConciseDateFormatter
from matplotlib.figure import Figure

from dga_platform.gases import GAS_NAMES


def ratio_plot(pooled: pd.DataFrame) -> Figure:
    """From scores pooled by split, horizon and method."""
    panels = pooled.groupby(["split", "horizon_days"])
    figure = Figure(figsize=(1.5 + 2.8 * len(panels), 3.8), layout="constrained")
    row = figure.subplots(1, len(panels), sharey=True, squeeze=False)[0]
    for axes, ((split, horizon), rows) in zip(row, panels, strict=True):
        colours = ["tab:orange" if method == "default" else "tab:blue" for method in rows.method]
        bars = axes.barh(rows.method, rows.error_ratio, color=colours)
        axes.bar_label(bars, fmt="%.2f", label_type="center", color="white")
        axes.axvline(1, color="black", linewidth=0.8)
        axes.set_title(f"{split} split, {horizon}-day forecasts", fontsize=10)
    row[0].invert_yaxis()
    figure.supxlabel('Mean absolute error over that of "no change"; lower is better', fontsize=10)
    return figure


def series_plot(outcomes: pd.DataFrame, title: str) -> Figure:
    """One unit's one-day forecasts by each method, against what was measured."""
    figure = Figure(figsize=(14, 12), layout="constrained")
    figure.suptitle(title, parse_math=False)
    for at, (gas, rows) in enumerate(outcomes.groupby("gas", sort=False), start=1):
        axes = figure.add_subplot(4, 2, at, title=GAS_NAMES[gas].capitalize(), ylabel="ppm")
        days = pd.date_range(rows.issued_on.min(), rows.issued_on.max())
        target_days = days + pd.Timedelta(days=1)
        for method, own in rows[rows.method != "no_change"].groupby("method", sort=False):
            own = own.set_index("issued_on").reindex(days)
            (line,) = axes.plot(target_days, own.p50, linewidth=2 if method == "default" else 0.9, label=method)
            if method == "default":
                axes.fill_between(target_days, own.p10, own.p90, color=line.get_color(), alpha=0.15, label="80% band")
                axes.plot(target_days, own.actual, "k.", zorder=3, label="measured")
        axes.xaxis.set_major_formatter(ConciseDateFormatter(AutoDateLocator()))
    figure.legend(*figure.axes[0].get_legend_handles_labels(), loc="outside lower center", ncols=9)
    return figure
