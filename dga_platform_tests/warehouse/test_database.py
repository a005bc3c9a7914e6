import numpy as np
import pandas as pd
import pytest
import sqlalchemy as sa
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext

from dga_platform.errors import UserError
from dga_platform.warehouse import catalog, state
from dga_platform.warehouse.database import warehouse_url
from dga_platform.warehouse.registry import Trained, load_model, save_model
from dga_platform.warehouse.tables.operations import MODEL_FILES, MODELS
from dga_platform.warehouse.tables.series import CLEANED_DAYS, READING_FLAGS
from dga_platform.workspace import Workspace

DAY = pd.Timestamp("2024-03-31")


def test_migrations_and_views_match_the_declarations(any_workspace):
    with any_workspace.warehouse.snapshot() as reader:
        assert compare_metadata(MigrationContext.configure(reader.connection), catalog.METADATA) == []
        for view in catalog.views():
            found = [column["name"] for column in sa.inspect(reader.connection).get_columns(view.name)]
            assert found == view.c.keys(), view.name
            assert reader.read(sa.select(view)).columns.tolist() == found


def test_a_frame_comes_back_as_it_went_in(any_workspace):
    texts = ["", "NULL", "a,\"b\"\n'c'; --", "\\.", "变压器 %s"]
    flags = pd.DataFrame({
        "unit_id": list("abcde"),
        "sampled_at": pd.date_range("2024-03-31 23:59:59", periods=5, freq="s", unit="us"),
        "source": "lab",
        "flag": "jump",
        "day": pd.date_range(DAY, periods=5, unit="us"),
        "gases": "h2",
        "is_excluded": [True, False, True, False, True],
        "known_on": DAY.as_unit("us"),
        "reason": texts,
    })  # fmt: skip
    warehouse = any_workspace.warehouse
    with warehouse.write() as transaction:
        transaction.insert(READING_FLAGS, flags)
    pd.testing.assert_frame_equal(warehouse.read(sa.select(READING_FLAGS).order_by("unit_id")), flags)
    from_midnight = READING_FLAGS.c.sampled_at >= pd.Timestamp("2024-04-01")
    assert len(warehouse.read(sa.select(READING_FLAGS).where(from_midnight, READING_FLAGS.c.reason.in_(texts)))) == 4


def test_missing_values_are_stored_as_null(any_workspace):
    row = {"unit_id": "a", "source": "lab", "day": DAY, "known_on": DAY, "received": 1.0, "trusted": 1}
    with any_workspace.warehouse.write() as transaction:
        days = pd.DataFrame([row | {"h2_ppm": np.nan}, row | {"unit_id": "b", "h2_ppm": 0.1, "superseded_on": DAY}])
        transaction.insert(CLEANED_DAYS, days)
    query = sa.select(CLEANED_DAYS.c.h2_ppm, CLEANED_DAYS.c.superseded_on).order_by(CLEANED_DAYS.c.unit_id)
    assert any_workspace.warehouse.rows(query) == [(None, None), (0.1, DAY.date())]


def test_a_failed_transaction_leaves_nothing(any_workspace):
    row = {"unit_id": "a", "source": "lab", "day": DAY, "known_on": DAY, "received": 1, "trusted": 1}
    with pytest.raises(ZeroDivisionError), any_workspace.warehouse.write() as transaction:
        transaction.insert(CLEANED_DAYS, pd.DataFrame([row]))
        raise ZeroDivisionError
    assert not any_workspace.warehouse.rows(sa.select(CLEANED_DAYS))


def test_the_registry_keeps_versions_and_withholds_a_damaged_one(any_workspace):
    warehouse = any_workspace.warehouse
    save_model(warehouse, "m", DAY, {"layers": (1, 2)}, Trained(b"old", {"loss": np.float32(0.5), "n": np.nan}))
    save_model(warehouse, "m", DAY, {"layers": (1, 2)}, Trained(b"new", {"loss": 0.25}))
    assert load_model(warehouse, "m", DAY - pd.Timedelta(days=1)) is None
    assert load_model(warehouse, "m", DAY).content == b"new"
    found = warehouse.rows(sa.select(MODELS.c.metrics).order_by(MODELS.c.is_current))
    assert [row.metrics for row in found] == [{"loss": 0.5, "n": None}, {"loss": 0.25}]
    with warehouse.write() as transaction:
        transaction.execute(MODEL_FILES.update().values(content=b"nfw"))
    assert load_model(warehouse, "m", DAY) is None


def test_a_warehouse_from_a_newer_release_is_left_alone(workspace):
    with workspace.warehouse.write() as transaction:
        transaction.execute(sa.text("UPDATE alembic_version SET version_num = 'future'"))
        state.put(transaction, "schema", "future")
    with pytest.raises(UserError, match="newer release"):
        _ = Workspace(workspace.home).warehouse
    assert workspace.warehouse.rows(sa.text("SELECT count(*) FROM daily_gas")) == [(0,)]


@pytest.mark.parametrize("url", ["mysql://me:secret@host/db", "secret", "postgresql://me:secret@host:port/db"])
def test_a_wrong_url_is_refused_without_its_password(tmp_path, url):
    with pytest.raises(UserError, match="must look like") as refusal:
        warehouse_url(tmp_path, url)
    assert "secret" not in str(refusal.value)
