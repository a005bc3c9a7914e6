"""A workspace: its folder, its settings from dga.toml, and its warehouse."""

import os
import tempfile
import tomllib
from datetime import date
from functools import cached_property
from pathlib import Path
from typing import Annotated, Literal
from zoneinfo import ZoneInfo

import pandas as pd
import pydantic

from dga_platform.errors import UserError
from dga_platform.forecasting.settings import ForecastSettings
from dga_platform.intake.settings import IntakeSettings
from dga_platform.meters.settings import MeterSettings
from dga_platform.monitoring.settings import SamplingSettings, WarningSettings
from dga_platform.notices.settings import CLOCK_TIME, WEBHOOK, NotifySettings, Route
from dga_platform.standards.settings import LimitSettings
from dga_platform.warehouse import state
from dga_platform.warehouse.changes import newest_change
from dga_platform.warehouse.database import Warehouse, warehouse_url
from dga_platform.warehouse.migrate import ensure_current

IMPORT_KINDS = ("readings", "cases", "units", "events", "corrections", "meters")
OWNER_ONLY = 0o700
KEPT_DAYS = 31


class Settings(IntakeSettings):
    model_config = pydantic.ConfigDict(extra="forbid", frozen=True)

    time_zone: ZoneInfo = ZoneInfo("UTC")
    run_at: str = pydantic.Field(default="02:00", pattern=CLOCK_TIME)
    webhook_url: pydantic.HttpUrl | None = pydantic.Field(default=None, repr=False)
    keep_days: Annotated[int, pydantic.Field(ge=KEPT_DAYS)] | Literal["all"] = 400
    first_day: Annotated[date, pydantic.Field(ge=date(2000, 1, 1))] | None = None
    dask_scheduler: str | None = None
    limits: LimitSettings = LimitSettings()
    warning: WarningSettings = WarningSettings()
    sampling: SamplingSettings = SamplingSettings()
    forecast: ForecastSettings = ForecastSettings()
    meters: MeterSettings = MeterSettings()
    notify: NotifySettings = NotifySettings()

    @property
    def routes(self) -> dict[str, Route]:
        webhook = [Route(name=WEBHOOK, url=pydantic.SecretStr(str(self.webhook_url)))] if self.webhook_url else []
        return {route.name: route for route in (*webhook, *self.notify.routes)}


class Workspace:
    def __init__(self, home: Path, database_url: str | None = None, *, lenient: bool = False) -> None:
        """With `lenient`, unreadable settings give way to the last that could be read, so that alarms go on."""
        self.home = home.expanduser().resolve()
        self.inbox, self.reports = self.home / "inbox", self.home / "reports"
        self.url = warehouse_url(self.home, database_url)
        self.settings_problem: str | None = None
        self._settings_file, self._last_good = self.home / "dga.toml", self.home / ".last-good.toml"
        self._settings_text = self._settings_file.read_bytes() if self._settings_file.exists() else b""
        try:
            self.settings = _read_settings(self._settings_text, self._settings_file)
        except UserError as error:
            if not lenient:
                raise
            has_copy = self._last_good.exists()
            self.settings = _read_settings(self._last_good.read_bytes(), self._last_good) if has_copy else Settings()
            self.settings_problem = f"the {'last good' if has_copy else 'default'} settings are in use: {error}"
        self.zone = self.settings.time_zone

    @classmethod
    def from_environment(cls, *, lenient: bool = False) -> "Workspace":
        return cls(Path(os.environ.get("DGA_HOME") or "dga-home"), os.environ.get("DGA_DATABASE_URL"), lenient=lenient)

    def __enter__(self) -> "Workspace":
        return self

    def __exit__(self, *_error: object) -> None:
        self.close()

    def close(self) -> None:
        if "warehouse" in vars(self):
            self.warehouse.close()

    @cached_property
    def warehouse(self) -> Warehouse:
        """Made, or upgraded, on first use."""
        self.home.mkdir(mode=OWNER_ONLY, parents=True, exist_ok=True)
        for kind in IMPORT_KINDS:
            (self.inbox / kind).mkdir(parents=True, exist_ok=True)
        warehouse = Warehouse(self.url)
        ensure_current(warehouse)
        if self.settings_problem:
            self.zone = ZoneInfo(state.get(warehouse, "time_zone") or self.zone.key)
        else:
            self._hold_time_zone(warehouse)
            self._keep_good_settings()
        return warehouse

    def today(self) -> pd.Timestamp:
        return pd.Timestamp.now(self.zone).tz_localize(None).normalize()

    def day_of(self, instants: pd.Series) -> pd.Series:
        """The workspace's calendar day of each naive UTC instant."""
        return instants.dt.tz_localize("UTC").dt.tz_convert(self.zone).dt.tz_localize(None).dt.normalize()

    def start_of(self, day: pd.Timestamp) -> pd.Timestamp:
        """The naive UTC instant at which a calendar day begins."""
        return day.tz_localize(self.zone, ambiguous=True, nonexistent="shift_forward").tz_convert(None)

    def _keep_good_settings(self) -> None:
        if (self._last_good.read_bytes() if self._last_good.exists() else b"") != self._settings_text:
            # A temporary file is its owner's alone, as these settings' passwords must be.
            with tempfile.NamedTemporaryFile(dir=self.home, delete=False) as copy:
                copy.write(self._settings_text)
            Path(copy.name).replace(self._last_good)

    def _hold_time_zone(self, warehouse: Warehouse) -> None:
        """Stored time stamps and days were read in one zone, so it is fixed once there is data."""
        stored = state.get(warehouse, "time_zone")
        if stored == self.zone.key:
            return
        if stored and newest_change(warehouse):
            raise UserError(
                f"this warehouse holds days in {stored}, not {self.zone.key}: "
                f'set time_zone = "{stored}" in dga.toml, or import into a new workspace'
            )
        with warehouse.write() as transaction:
            state.put(transaction, "time_zone", self.zone.key)


def _read_settings(text: bytes, path: Path) -> Settings:
    try:
        return Settings.model_validate(tomllib.loads(text.decode("utf-8-sig")))
    except (tomllib.TOMLDecodeError, UnicodeDecodeError) as error:
        raise UserError(f"{path}: {error}") from None
    except pydantic.ValidationError as error:
        # Not the error's own text, which would repeat the value, and that may be a password.
        problems = "; ".join(f"{'.'.join(map(str, each['loc']))}: {each['msg']}" for each in error.errors())
        raise UserError(f"{path}: {problems.replace('Extra inputs are not permitted', 'no such setting')}") from None
