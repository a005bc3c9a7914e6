"""Versioned models in the warehouse. A file is bytes to the registry, and is checked before it is handed out."""

import hashlib
import json
import logging
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import pandas as pd
import sqlalchemy as sa
from pydantic_core import to_json

from dga_platform.warehouse.changes import record_changes
from dga_platform.warehouse.database import Reader, Warehouse
from dga_platform.warehouse.tables.operations import MODEL_FILES, MODELS

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Trained:
    """A model file (safetensors, JSON, npz without objects, XGBoost's own format) and how it scored."""

    content: bytes
    metrics: Mapping[str, Any]


@dataclass(frozen=True)
class StoredModel:
    name: str
    version: str
    trained_through: pd.Timestamp
    settings: dict[str, Any]
    metrics: dict[str, Any]
    content: bytes
    change_id: int


def as_json(values: Mapping[str, Any]) -> dict[str, Any]:
    """The values as they come back from the warehouse: tuples as lists, NaN as null."""
    return json.loads(to_json(values, inf_nan_mode="null", fallback=lambda array: array.tolist()))


def save_model(
    warehouse: Warehouse,
    name: str,
    trained_through: pd.Timestamp,
    settings: Mapping[str, Any],
    trained: Trained,
    change_id: int = 0,
) -> StoredModel:
    """Store a version, and make it the current one for its cut-off."""
    settings, metrics = as_json(settings), as_json(trained.metrics)
    checksum = hashlib.sha256(trained.content).hexdigest()
    identity = hashlib.sha256(json.dumps([checksum, settings], sort_keys=True).encode()).hexdigest()
    key = {"name": name, "version": f"{trained_through:%F}-{identity[:8]}"}
    with warehouse.write() as transaction:
        transaction.lock("models")
        same_cut_off = (MODELS.c.name == name) & (MODELS.c.trained_through == trained_through.date())
        replaced = transaction.scalar(sa.select(MODELS.c.version).where(same_cut_off, MODELS.c.is_current))
        if replaced not in (None, key["version"]):
            record_changes(transaction, name, pd.DataFrame({"first_day": [trained_through]}))
        for table in (MODELS, MODEL_FILES):
            transaction.delete(table, table.c.name == name, table.c.version == key["version"])
        transaction.execute(MODELS.update().where(same_cut_off).values(is_current=False))
        transaction.execute(
            MODELS.insert().values(
                **key,
                trained_through=trained_through.date(),
                settings=settings,
                metrics=metrics,
                is_current=True,
                trained_at=pd.Timestamp.now("UTC").floor("s"),
            )
        )
        transaction.execute(
            MODEL_FILES.insert().values(**key, change_id=change_id, sha256=checksum, content=trained.content)
        )
    return StoredModel(name, key["version"], trained_through, settings, metrics, trained.content, change_id)


def load_model(reader: Reader, name: str, through: pd.Timestamp | None = None) -> StoredModel | None:
    """The current version with the newest cut-off at or before `through`; None if there is none or it is damaged."""
    model, file = MODELS.c, MODEL_FILES.c
    query = (
        sa.select(MODELS, file.content, file.sha256, file.change_id)
        .join(MODEL_FILES, (file.name == model.name) & (file.version == model.version))
        .where(model.name == name, model.is_current)
    )
    if through is not None:
        query = query.where(model.trained_through <= through.date())
    for row in reader.rows(query.order_by(model.trained_through.desc()).limit(1)):
        if hashlib.sha256(row.content).hexdigest() == row.sha256:
            cut_off = pd.Timestamp(row.trained_through)
            return StoredModel(name, row.version, cut_off, row.settings, row.metrics, row.content, row.change_id)
        log.warning("model %s %s is damaged and will not be used; the next run trains it again", name, row.version)
    return None
