"""A unit's oil and paper in words."""

from dga_platform.quantities import OIL_TESTS
from dga_platform.report.values import Row

GRADE_TONES = {"good": "routine", "fair": "watch", "poor": "act"}


def oil_in_words(tests: list[Row]) -> list[Row]:
    """Rows of `oil_condition`, in the order in which the tests are declared."""
    order = list(OIL_TESTS)
    return [
        test | {"title": OIL_TESTS[test["quantity"]].title, "remarks": _remarks(test)}
        for test in sorted(tests, key=lambda test: order.index(test["quantity"]))
    ]


def _remarks(test: Row) -> str:
    low, high, saturation = test["dp_low"], test["dp_high"], test["saturation_percent"]
    paper = None if low is None else f"Degree of polymerisation {low:.0f} to {high:.0f}."
    wetness = None if saturation is None else f"{saturation:.0f}% of saturation."
    action = None if test["grade"] == "good" else test["action"]
    return " ".join(filter(None, [paper, wetness, action, test["note"]]))
