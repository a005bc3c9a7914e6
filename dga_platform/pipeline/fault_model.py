"""Stages that check the labelled cases and learn from them."""

import pandas as pd

from dga_platform.diagnosis.verdict import Diagnoser
from dga_platform.warehouse.database import Warehouse


def load_diagnoser(warehouse: Warehouse, day: pd.Timestamp) -> Diagnoser | None:
    return None
