"""The stages of the two asset graphs."""

import graphlib
import importlib
import importlib.util

from dga_platform.pipeline.stage import Stage

_MODULES = "raw cleaned imputed forecasts fault_model diagnoses ranking alarms report meters meter_stages".split()
_FOUND = {
    each.name: each
    for name in _MODULES
    if importlib.util.find_spec(f"dga_platform.pipeline.{name}")
    for each in vars(importlib.import_module(f"dga_platform.pipeline.{name}")).values()
    if isinstance(each, Stage)
}
STAGES = [_FOUND[name] for name in graphlib.TopologicalSorter({n: s.after for n, s in _FOUND.items()}).static_order()]


def stages_of(graph: str) -> list[Stage]:
    """In an order in which they can run."""
    return [stage for stage in STAGES if stage.graph == graph]
