"""The meter page: the batches, the network, and why meters fail."""

from dataclasses import dataclass
from typing import Any

import pandas as pd

from dga_platform.meters.factors import FAULT, LEVELS
from dga_platform.report.meter_batches import BatchFindings, batch_content
from dga_platform.report.rendering import render
from dga_platform.report.values import records

PAGE = "meters.html"
LISTED = 200
BOX_WIDTH, BOX_HEIGHT, COLUMN, ROW = 132, 44, 190, 68


@dataclass(frozen=True)
class MeterFindings:
    """The warehouse's rows for one day. The frames are those of the tables with the same names."""

    day: pd.Timestamp
    model: dict[str, Any] | None
    network_nodes: pd.DataFrame
    factor_information: pd.DataFrame
    standouts: pd.DataFrame
    batches: BatchFindings
    record_counts: pd.DataFrame
    natural_disasters: int


def meter_page(findings: MeterFindings, *, simulated: bool, has_fleet_page: bool) -> str:
    standouts = findings.standouts
    standouts = standouts[standouts.level == "type"].assign(excess=standouts.failures - standouts.expected)
    standouts = standouts.sort_values(["excess", "name", "fault"], ascending=[False, True, True])
    return render(
        PAGE,
        day=findings.day,
        simulated=simulated,
        has_fleet_page=has_fleet_page,
        model=findings.model,
        drawing=draw_network(findings.network_nodes) if findings.model else None,
        factors=records(_factors(findings.factor_information)),
        **batch_content(findings.batches, standouts[standouts.factor == "batch"]),
        standouts={
            factor: records(standouts[standouts.factor == factor].head(LISTED)) for factor in ("batch", "manufacturer")
        },
        record_problems=records(
            findings.record_counts.query("problem != 'none'").sort_values("records", ascending=False)
        ),
        natural_disasters=findings.natural_disasters,
    )


def draw_network(nodes: pd.DataFrame) -> dict[str, Any]:
    """Boxes and curves for an SVG. Arcs run left to right; one that skips a column bows to clear the boxes in it."""
    nodes = nodes.sort_values("place").fillna({"parents": ""})
    parents: dict[str, list[str]] = {
        row.node: row.parents.split("|") if row.parents else [] for row in nodes.itertuples()
    }
    arcs = [(parent, node) for node in parents for parent in parents[node]]
    depth: dict[str, int] = {}
    for node in parents:
        depth[node] = max((depth[parent] + 1 for parent in parents[node]), default=0)
    for node in reversed(parents):
        depth[node] = min((depth[child] - 1 for parent, child in arcs if parent == node), default=depth[node])
    joined = {node for arc in arcs for node in arc} | {FAULT}
    columns = [
        [node for node in parents if node in joined and depth[node] == at] for at in range(max(depth.values()) + 1)
    ]
    height = ROW * max(map(len, columns)) + 2 * ROW
    centres = {
        node: (BOX_WIDTH / 2 + 2 + COLUMN * at, height / 2 + ROW * (row - (len(column) - 1) / 2))
        for at, column in enumerate(columns)
        for row, node in enumerate(column)
    }
    curves = []
    for parent, node in arcs:
        (x1, y1), (x2, y2) = centres[parent], centres[node]
        x1, x2, skipped = x1 + BOX_WIDTH / 2, x2 - BOX_WIDTH / 2 - 2, columns[depth[parent] + 1 : depth[node]]
        if not skipped:
            curves.append(f"M{x1},{y1} L{x2},{y2 + (y1 - y2) / 6}")
            continue
        side = -1 if y1 + y2 <= height else 1
        lane = height / 2 + side * (ROW * max(map(len, skipped)) / 2 + 6 * len(skipped))
        gap, end = COLUMN - BOX_WIDTH, y2 + side * BOX_HEIGHT / 3
        curves.append(f"M{x1},{y1} Q{x1 + 14},{lane} {x1 + gap},{lane} H{x2 - gap} Q{x2 - 24},{lane} {x2},{end}")
    states = nodes.set_index("node").states
    return {
        "width": COLUMN * (len(columns) - 1) + BOX_WIDTH + 4,
        "height": height,
        "box": (BOX_WIDTH, BOX_HEIGHT),
        "boxes": [
            {"node": node, "x": x, "y": y, "states": states[node], "is_fault": node in LEVELS.values()}
            for node, (x, y) in centres.items()
        ],
        "curves": curves,
        "unjoined": [node for node in parents if node not in joined],
    }


def _factors(information: pd.DataFrame) -> pd.DataFrame:
    """Each factor's information about the fault type beyond chance: alone, and once the best other is known."""
    about_fault = information[information.about == FAULT]
    about_fault = about_fault.assign(net=(about_fault.bits - about_fault.chance_bits).clip(lower=0))
    alone = about_fault[about_fault.given.isna()].sort_values("net", ascending=False)
    net = about_fault.set_index(["factor", "given"]).net
    best_other = [next((other for other in alone.factor if other != factor), None) for factor in alone.factor]
    added = [net.get(pair) if pair[1] else None for pair in zip(alone.factor, best_other, strict=True)]
    return alone.assign(given=best_other, added=added, share=alone.net / max(alone.net.max(), 1e-9))
