"""Confusion matrices and precision-recall curves, a panel for each method."""

from collections.abc import Iterator, Mapping
from math import ceil

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from sklearn.metrics import average_precision_score, precision_recall_curve

from dga_platform.diagnosis.cases import Cases
from dga_platform.diagnosis.comparison import Answers
from dga_platform.diagnosis.scores import confusion
from dga_platform.gases import FAULTS

PANELS_ACROSS = 5


def confusion_figure(answers: Mapping[str, Answers], cases: Cases, rows: np.ndarray) -> Figure:
    figure = _figure(len(answers), "Fault named", "Fault found (colour: share of the row)")
    for axes, answer in _panels(figure, answers):
        counts = confusion(answer.named, cases, rows)
        shares = counts.div(counts.sum(axis=1), axis=0).to_numpy()
        axes.imshow(shares, cmap="Blues", vmin=0, vmax=1, aspect="auto")
        axes.set_xticks(range(counts.shape[1]), counts.columns, fontsize=8)
        axes.set_yticks(range(len(counts)), counts.index, fontsize=8)
        for row, at in np.argwhere(shares):
            colour = "white" if shares[row, at] > 0.55 else "black"
            axes.text(at, row, str(counts.iat[row, at]), ha="center", va="center", fontsize=8, color=colour)
    return figure


def precision_recall_figure(answers: Mapping[str, Answers], cases: Cases, rows: np.ndarray) -> Figure:
    """Each fault against the rest. Cases of a merged class are left out of the curves of its own faults."""
    figure = _figure(len(answers), "Recall (legend: average precision)", "Precision")
    for axes, answer in _panels(figure, answers):
        for code, fault in enumerate(FAULTS):
            decided = rows & ((cases.given == fault) | ~cases.truth[:, code])
            found, score = cases.truth[decided, code], answer.probabilities[decided, code]
            if found.any():
                precision, recall, _ = precision_recall_curve(found, score)
                label = f"{fault} {average_precision_score(found, score):.2f}"
                axes.plot(recall, precision, drawstyle="steps-post", color=f"C{code}", linewidth=1, label=label)
        axes.set(xlim=(0, 1), ylim=(0, 1.02))
        if axes.lines:
            axes.legend(fontsize=7, loc="lower left", ncols=2)
    return figure


def _figure(panels: int, across: str, up: str) -> Figure:
    columns = min(panels, PANELS_ACROSS)
    figure = Figure(figsize=(3.6 * columns, 3 * ceil(panels / columns) + 0.4), layout="constrained")
    for at in range(panels):
        figure.add_subplot(ceil(panels / columns), columns, at + 1)
    figure.supxlabel(across)
    figure.supylabel(up)
    return figure


def _panels(figure: Figure, answers: Mapping[str, Answers]) -> Iterator[tuple[Axes, Answers]]:
    for axes, (method, answer) in zip(figure.axes, answers.items(), strict=True):
        axes.set_title(method, fontsize=10)
        yield axes, answer
