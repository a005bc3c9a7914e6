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
    paper = test["dp_low"] is not None and f"Degree of polymerisation {test['dp_low']:.0f} to {test['dp_high']:.0f}."
    wetness = test["saturation_percent"] is not None and f"{test['saturation_percent']:.0f}% of saturation."
    action = test["grade"] != "good" and test["action"]
    return " ".join(filter(None, [paper, wetness, action, test["note"]]))
