"""The stages of the two asset graphs."""

from dga_platform.pipeline.inputs import raw
from dga_platform.pipeline.meters import bad_batches as meter_bad_batches
from dga_platform.pipeline.meters import hazard as meter_hazard
from dga_platform.pipeline.meters import lives as meter_lives
from dga_platform.pipeline.meters import network as meter_network
from dga_platform.pipeline.meters import predictions as meter_predictions
from dga_platform.pipeline.meters import rates as meter_rates
from dga_platform.pipeline.meters import records as meter_records
from dga_platform.pipeline.meters import report as meter_report
from dga_platform.pipeline.stage import Stage
from dga_platform.pipeline.transformers import (
    alarms,
    cleaned,
    diagnoses,
    fault_model,
    forecasts,
    imputed,
    lab_trends,
    oil,
    ranking,
    report,
)

# Each comes after those that it reads.
STAGES: list[Stage] = [
    raw.readings,
    cleaned.cleaned_days,
    fault_model.training_cases,
    fault_model.fault_model,
    diagnoses.diagnoses,
    alarms.alarms,
    ranking.fleet_status,
    oil.oil_and_paper,
    lab_trends.lab_trends,
    imputed.imputed_values,
    forecasts.selected_features,
    forecasts.forecast_models,
    forecasts.forecasts,
    report.report,
    meter_records.meter_records,
    meter_lives.meter_lives,
    meter_bad_batches.meter_bad_batches,
    meter_records.meter_failures,
    meter_network.meter_network,
    meter_network.meter_probabilities,
    meter_network.meter_causes,
    meter_predictions.meter_predictions,
    meter_hazard.meter_hazard,
    meter_rates.meter_failure_rates,
    meter_report.meter_report,
]


def stages_of(graph: str) -> list[Stage]:
    return [stage for stage in STAGES if stage.graph == graph]
