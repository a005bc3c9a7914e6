"""Lab samples as the lab reported them."""

from collections import defaultdict

from dga_platform.report.content import LAB_QUANTITIES
from dga_platform.report.values import Row

NOT_DETECTED = "ND"
SAMPLE_COLUMNS = ("day", *LAB_QUANTITIES, "flags")


def as_reported(readings: list[Row], suspects: list[Row]) -> list[Row]:
    """One unit's bottles. A result is a number, "<0.5", or ND where the lab named no detection limit."""
    doubts = defaultdict(list)
    for doubt in suspects:
        doubts[doubt["day"]].append(doubt)
    return [_sample(reading, doubts[reading["day"]]) for reading in readings]


def _sample(reading: Row, doubts: list[Row]) -> Row:
    results = {name: reading[f"{name}_ppm"] for name in LAB_QUANTITIES}
    for flag in reading["below_limit"].split("|") if reading["below_limit"] else ():
        name, sign, limit = flag.partition("<")
        results[name] = sign + limit or NOT_DETECTED
    flags = [*map(_doubt_in_words, doubts), *filter(None, [reading["quality"]])]
    flags += filter(None, [" ".join(filter(None, [reading["lab"], reading["sample_number"]])), reading["comment"]])
    is_suspect = any(doubt["lifted_on"] is None for doubt in doubts) or reading["quality"] is not None
    return {"day": reading["day"], **results, "flags": "; ".join(flags) or None, "is_suspect": is_suspect}


def _doubt_in_words(doubt: Row) -> str:
    standing = f"borne out on {doubt['lifted_on']:%F}" if doubt["lifted_on"] else "suspect"
    return f"{standing} ({doubt['flag']}): {doubt['reason']}"


def measured(samples: list[Row]) -> list[str]:
    return [name for name in LAB_QUANTITIES if any(sample[name] is not None for sample in samples)]


def result_in_words(result: float | str | None) -> str | None:
    """With every digit that the lab gave."""
    return f"{result:,.10g}" if isinstance(result, float) else result


def shown_results(sample: Row, names: list[str], limits: dict[str, list[float | None]]) -> list[tuple[str | None, str]]:
    """Each result in words, with the tone of the highest of its gas's lower and upper limits that it is over."""

    def tone(result: float | str | None, lower: float | None = None, upper: float | None = None) -> str:
        if not isinstance(result, float):
            return ""
        return (
            "act" if upper is not None and result > upper else "watch" if lower is not None and result > lower else ""
        )

    return [(result_in_words(sample[name]), tone(sample[name], *limits.get(name, ()))) for name in names]
