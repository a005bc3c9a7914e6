"""The plot of `dga evaluate warning`."""

import pandas as pd
from matplotlib.figure import Figure
from matplotlib.ticker import FormatStrFormatter, NullFormatter

from dga_platform.monitoring.warning_trials import OURS

LINEAR_UP_TO = 0.1


def trade_off_plot(trials: pd.DataFrame, faults: int) -> Figure:
    figure = Figure(figsize=(11, 4.6), layout="constrained")
    labels = {
        "size_at_alarm": "Size at the alarm (1 = a serious level added)",
        "median_days": "Median days to the alarm",
    }
    for axes, (column, label) in zip(figure.subplots(1, 2), labels.items(), strict=True):
        for method, rows in trials.groupby("method", sort=False):
            axes.plot(
                rows.false_alarms_per_year, rows[column], "o-", linewidth=2.5 if method == OURS else 1, label=method
            )
        axes.set_xscale("symlog", linthresh=LINEAR_UP_TO, linscale=0.4)
        axes.xaxis.set_major_formatter(FormatStrFormatter("%g"))
        axes.xaxis.set_minor_formatter(NullFormatter())
        axes.set(xlabel="False alarms per unit and year", ylabel=label, xlim=(-0.01, None), ylim=(0, None))
        axes.grid(alpha=0.3)
    figure.legend(*figure.axes[0].get_legend_handles_labels(), loc="outside right center")
    figure.suptitle(f"{faults} simulated faults on measured, calm history. Lower left is better")
    return figure
