"""The stages of the meter graph."""

from dga_platform.pipeline.meter_network import meter_causes, meter_network, meter_probabilities
from dga_platform.pipeline.meter_predictions import meter_predictions
from dga_platform.pipeline.meter_rates import meter_failure_rates
from dga_platform.pipeline.meter_records import meter_failures, meter_records
from dga_platform.pipeline.meter_report import meter_report

__all__ = [
    "meter_causes",
    "meter_failure_rates",
    "meter_failures",
    "meter_network",
    "meter_predictions",
    "meter_probabilities",
    "meter_records",
    "meter_report",
]
