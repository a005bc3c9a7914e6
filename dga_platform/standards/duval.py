"""Duval's triangles 1 to 5 and pentagons 1 and 2."""

from collections.abc import Sequence

import numpy as np

from dga_platform.fluids import TRIANGLE_1, EthyleneLines
from dga_platform.standards.samples import UNDETERMINED, Samples, exact, first_match

Polygon = Sequence[tuple[float, float]]

TRIANGLE_1_GASES = ("ch4", "c2h4", "c2h2")
# For drawing: corners as (% C2H4, % C2H2); methane is the rest.
TRIANGLE_1_ZONES: dict[str, Polygon] = {
    "PD": [(0, 0), (2, 0), (0, 2)],
    "T1": [(2, 0), (20, 0), (20, 4), (0, 4), (0, 2)],
    "T2": [(20, 0), (50, 0), (50, 4), (20, 4)],
    "T3": [(50, 0), (100, 0), (85, 15), (50, 15)],
    "D1": [(0, 13), (23, 13), (23, 77), (0, 100)],
    "D2": [(23, 13), (40, 13), (40, 29), (71, 29), (23, 77)],
    "DT": [(0, 4), (50, 4), (50, 15), (85, 15), (71, 29), (40, 29), (40, 13), (0, 13)],
}
TRIANGLE_2_ZONES: dict[str, Polygon] = {
    "T3": [(50, 0), (50, 15), (85, 15), (100, 0)],
    "T2": [(23, 0), (23, 15), (50, 15), (50, 0)],
    "X3": [(23, 15), (23, 77), (85, 15)],
    "X1": [(0, 0), (23, 0), (23, 58), (0, 81)],
    "N": [(6, 92), (6, 75), (23, 58), (23, 75)],
    "D1": [(0, 100), (0, 81), (6, 75), (6, 92), (23, 75), (23, 77)],
}

PENTAGON_AXES_DEGREES = {"h2": 90, "c2h6": 162, "ch4": 234, "c2h4": 306, "c2h2": 18}
_SHARED_PENTAGON_ZONES: dict[str, Polygon] = {
    "PD": [(0, 33), (-1, 33), (-1, 24.5), (0, 24.5)],
    "D1": [(0, 40), (38, 12), (32, -6.1), (4, 16), (0, 1.5)],
    "D2": [(4, 16), (32, -6.1), (24.3, -30), (0, -3), (0, 1.5)],
    "S": [(0, 1.5), (-35, 3.1), (-38, 12.4), (0, 40), (0, 33), (-1, 33), (-1, 24.5), (0, 24.5)],
}
PENTAGON_1_ZONES: dict[str, Polygon] = _SHARED_PENTAGON_ZONES | {
    "T3": [(0, -3), (24.3, -30), (23.5, -32.4), (1, -32.4), (-6, -4)],
    "T2": [(-6, -4), (1, -32.4), (-22.5, -32.4)],
    "T1": [(-6, -4), (-22.5, -32.4), (-23.5, -32.4), (-35, 3.1), (0, 1.5), (0, -3)],
}
PENTAGON_2_ZONES: dict[str, Polygon] = _SHARED_PENTAGON_ZONES | {
    "T3-H": [(0, -3), (24.3, -30), (23.5, -32.4), (2.5, -32.4), (-3.5, -3)],
    "C": [(-3.5, -3), (2.5, -32.4), (-21.5, -32.4), (-11, -8)],
    "O": [(-3.5, -3), (-11, -8), (-21.5, -32.4), (-23.5, -32.4), (-35, 3.1), (0, 1.5), (0, -3)],
}


def percentages(samples: Samples, *gases: str) -> np.ndarray:
    """[gases, rows]: each gas's share of their sum; NaN where one was not measured or none was detected."""
    ppm = np.stack([samples.ppm[gas] for gas in gases])
    return exact(100 * ppm / np.where(samples.usable(*gases), ppm.sum(axis=0), np.nan))


def triangle_1(samples: Samples) -> np.ndarray:
    return triangle_3(samples, TRIANGLE_1)


def triangle_2(samples: Samples) -> np.ndarray:
    """For tap changers that switch in oil. N is normal; X1 and X3 are early heating or abnormal arcing."""
    ch4, c2h4, c2h2 = percentages(samples, *TRIANGLE_1_GASES)
    zones = [
        ("T3", (c2h2 < 15) & (c2h4 >= 50)),
        ("T2", (c2h2 < 15) & (c2h4 >= 23)),
        ("X3", c2h4 >= 23),
        ("X1", ch4 >= 19),
        ("N", (ch4 >= 2) & (c2h4 >= 6)),
    ]
    return first_match(zones, "D1", ~np.isnan(ch4))


def triangle_3(samples: Samples, lines: EthyleneLines) -> np.ndarray:
    """Triangle 1 with a fluid's own lines of ethylene, each one number or one for each row."""
    ch4, c2h4, c2h2 = percentages(samples, *TRIANGLE_1_GASES)
    zones = [
        ("PD", ch4 >= 98),
        ("T1", (c2h2 < 4) & (c2h4 < lines.t1_t2)),
        ("T2", (c2h2 < 4) & (c2h4 < lines.t2_t3)),
        ("T3", (c2h2 < 15) & (c2h4 >= lines.t2_t3)),
        ("D1", (c2h2 >= 13) & (c2h4 < lines.d1_d2)),
        ("D2", (c2h2 >= 29) | ((c2h2 >= 13) & (c2h4 < 40))),
    ]
    return first_match(zones, "DT", ~np.isnan(ch4))


def triangle_4(samples: Samples, triangle_1_zone: np.ndarray) -> np.ndarray:
    """Refines the low-temperature faults; None after any other zone of triangle 1."""
    h2, ch4, c2h6 = percentages(samples, "h2", "ch4", "c2h6")
    zones = [
        ("PD", (c2h6 < 1) & (ch4 >= 2) & (ch4 < 15)),
        ("O", (c2h6 >= 30) & (h2 < 9)),
        (UNDETERMINED, c2h6 >= 46),
        ("S", (c2h6 >= 30) | ((c2h6 >= 24) & (h2 >= 15))),
        ("C", (c2h6 >= 24) | (ch4 >= 36)),
    ]
    return first_match(zones, "S", ~np.isnan(h2) & np.isin(triangle_1_zone, ["PD", "T1", "T2"]))


def triangle_5(samples: Samples, triangle_1_zone: np.ndarray) -> np.ndarray:
    """Refines the hot thermal faults; None after any other zone of triangle 1."""
    _, c2h4, c2h6 = percentages(samples, "ch4", "c2h4", "c2h6")
    zones = [
        ("PD", (c2h4 < 1) & (c2h6 >= 2) & (c2h6 < 14)),
        ("S", (c2h4 < 10) & (c2h6 >= 14) & (c2h6 < 54)),
        ("O", c2h4 < 10),
        (UNDETERMINED, (c2h6 >= 30) & (c2h4 < 35)),
        ("T3", c2h6 >= 30),
        ("T2", (c2h6 < 12) & (c2h4 < 35)),
        ("T3", (c2h6 < 12) | ((c2h6 < 14) & (c2h4 >= 50)) | (c2h4 >= 70)),
    ]
    return first_match(zones, "C", ~np.isnan(c2h4) & np.isin(triangle_1_zone, ["T2", "T3"]))


def pentagon_centroid(samples: Samples) -> np.ndarray:
    """[rows, 2]: the centroid (x, y) of the five gases' polygon; NaN where they are not usable."""
    ppm = np.stack([samples.floored(gas) for gas in PENTAGON_AXES_DEGREES])
    shares = 100 * ppm / np.where(samples.usable(*PENTAGON_AXES_DEGREES), ppm.sum(axis=0), np.nan)
    angles = np.radians(list(PENTAGON_AXES_DEGREES.values()))[:, None]
    x, y = shares * np.cos(angles), shares * np.sin(angles)
    next_x, next_y = np.roll(x, -1, axis=0), np.roll(y, -1, axis=0)
    cross = x * next_y - next_x * y
    moments = np.column_stack([((x + next_x) * cross).sum(axis=0), ((y + next_y) * cross).sum(axis=0)])
    return exact(moments / (3 * cross.sum(axis=0))[:, None])


def zone_of(points: np.ndarray, zones: dict[str, Polygon]) -> np.ndarray:
    """The zone that holds each of the [rows, 2] points."""
    x, y = np.ascontiguousarray(points.T)
    return first_match([(name, _inside(x, y, corners)) for name, corners in zones.items()], UNDETERMINED, ~np.isnan(x))


def _inside(x: np.ndarray, y: np.ndarray, corners: Polygon) -> np.ndarray:
    """Ray casting. A point on a border goes to the zone on its left, so pure hydrogen is never a discharge."""
    inside = np.zeros(len(x), bool)
    for edge in zip(corners, [*corners[1:], corners[0]], strict=True):
        (low_x, low_y), (high_x, high_y) = sorted(edge, key=lambda corner: corner[1])
        if low_y < high_y:
            inside ^= (low_y <= y) & (y < high_y) & (x <= low_x + (y - low_y) * (high_x - low_x) / (high_y - low_y))
    return inside
