"""Duval's figures as plane drawings, and each unit's recent path across them."""

from typing import Any

import numpy as np
import pandas as pd

from dga_platform.gases import FAULT_GASES, ppm_columns
from dga_platform.standards import duval
from dga_platform.standards.samples import Samples

PATH_WEEKS = 13
POINT_KINDS = ("monitor", "lab", "total", "increment")
PATH_COLUMNS = ["kind", "triangle_x", "triangle_y", "pentagon_x", "pentagon_y"]

# From (% ethylene, % acetylene) to a triangle with methane at the top, ethylene right and acetylene left.
_APEX = np.array([50, 50 * np.sqrt(3)])
_TOWARDS_CORNERS = np.array([[0.5, -np.sqrt(3) / 2], [-0.5, -np.sqrt(3) / 2]])
_PENTAGON_LABELS = [
    *[("H₂", 0, 43), ("C₂H₆", -43, 14), ("CH₄", -27, -35.5), ("C₂H₄", 27, -35.5), ("C₂H₂", 43, 14)],
    *[("PD", -4.5, 29), ("S", -16, 14), ("D1", 18, 18), ("D2", 16, -6)],
]
_PENTAGON_FRAME = {"shape": "pentagon", "x": [-50, 50], "y": [-39, 46]}


def _on_triangle(shares: Any) -> np.ndarray:
    return _APEX + np.asarray(shares) @ _TOWARDS_CORNERS


FIGURES: dict[str, dict[str, Any]] = {
    "duval_triangle_1": {
        "shape": "triangle",
        "x": [-10, 110],
        "y": [-9, 96],
        "zones": {name: _on_triangle(corners).round(1).tolist() for name, corners in duval.TRIANGLE_1_ZONES.items()},
        "labels": [
            *[("CH₄", 50, 92), ("C₂H₄", 100, -5), ("C₂H₂", 0, -5)],
            *[("PD", 56, 85.5), ("T1", 60, 77), ("T2", 72, 57), ("T3", 87, 9)],
            *[("D1", 17, 9), ("D2", 47, 9), ("DT", 76, 9)],
        ],
    },
    "duval_pentagon_1": _PENTAGON_FRAME
    | {
        "zones": duval.PENTAGON_1_ZONES,
        "labels": [*_PENTAGON_LABELS, ("T1", -22, -9), ("T2", -9, -27), ("T3", 10, -26)],
    },
    "duval_pentagon_2": _PENTAGON_FRAME
    | {
        "zones": duval.PENTAGON_2_ZONES,
        "labels": [*_PENTAGON_LABELS, ("O", -23, -9), ("C", -9, -27), ("T3-H", 11, -26)],
    },
}


def recent_paths(monitor_days: pd.DataFrame, lab_days: pd.DataFrame, judged: pd.DataFrame) -> pd.DataFrame:
    """Points in time order: the monitor's weekly medians, every laboratory sample, and what was judged today.

    The frames have unit_id and the gases; the first two also `ago`, ascending, and `judged` its `basis`, `day`
    and `sampled_on`.
    """
    gases = ppm_columns(FAULT_GASES)
    recent = monitor_days[monitor_days.ago > -7 * PATH_WEEKS]
    weeks = recent.groupby(["unit_id", (-recent.ago // 7).rename("week")])
    monitor = weeks[gases].median().assign(ago=weeks.ago.max(), kind="monitor").reset_index()
    lab = lab_days.assign(kind="lab")
    today = judged[["unit_id", *gases]].assign(
        ago=(judged.sampled_on - judged.day).dt.days.fillna(0), kind=judged.basis
    )
    points = pd.concat([monitor, lab, today], ignore_index=True).sort_values("ago", kind="stable")
    points["kind"] = pd.Index(POINT_KINDS).get_indexer(points.kind)

    samples = Samples.from_frame(points)
    triangle = _on_triangle(duval.percentages(samples, *duval.TRIANGLE_1_GASES)[1:].T)
    points[PATH_COLUMNS[1:]] = np.column_stack([triangle, duval.pentagon_centroid(samples)])
    return points.dropna(subset=["triangle_x", "pentagon_x"], how="all")
