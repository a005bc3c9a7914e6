"""The [intake], [[devices]] and [[sql_sources]] sections of dga.toml."""

from collections import Counter
from typing import Annotated, Any, Literal
from zoneinfo import ZoneInfo

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, SecretStr, field_validator

from dga_platform.intake.cron import checked_cron

DateOrder = Literal["day-first", "month-first"]
Source = Literal["monitor", "lab"]
Quantity = Literal["h2", "ch4", "c2h6", "c2h4", "c2h2", "co", "co2", "o2", "n2", "h2o"]


def _known_zone(name: str) -> str:
    try:
        ZoneInfo(name)
    except (KeyError, ValueError, OSError):
        raise ValueError(f"{name!r} is not a time zone; use a name such as Europe/Berlin") from None
    return name


def _known_encoding(name: str) -> str:
    try:
        "a".encode(name)
    except LookupError:
        raise ValueError(f"{name!r} is not a text encoding; use a name such as cp1252") from None
    return name


class _Section(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, hide_input_in_errors=True)


class ReadOptions(_Section):
    """What a file cannot always say about itself."""

    date_order: DateOrder | None = None
    decimal: Literal["point", "comma"] | None = None
    encoding: Annotated[str, AfterValidator(_known_encoding)] | None = None
    time_zone: Annotated[str, AfterValidator(_known_zone)] | None = None
    sheet: str | None = None
    unit: str | None = None
    source: Source | None = None
    columns: dict[str, str] = {}
    labels: dict[str, str] = {}
    sentinels: tuple[float, ...] = (-1, -99, -999, -9999, -99999, -32768)
    max_file_mb: int = Field(default=4096, gt=0)
    max_workbook_mb: int = Field(default=512, gt=0)

    def overlaid(self, other: "ReadOptions") -> "ReadOptions":
        """These options, with whatever `other` states taking precedence."""
        stated = other.model_dump(include=set(ReadOptions.model_fields), exclude_unset=True, exclude_none=True)
        own = self.model_dump(include=set(ReadOptions.model_fields))
        mappings = {"columns": self.columns | other.columns, "labels": self.labels | other.labels}
        return ReadOptions.model_validate(own | stated | mappings)


class Remembered(ReadOptions):
    """Options, with the mappings that were given for earlier files."""

    mappings: dict[str, dict[str, str]] = {}
    """By the key of the header that each was given for."""


class FileSettings(ReadOptions):
    """Options for every file, and under `files` for those whose path matches a pattern."""

    files: dict[str, ReadOptions] = {}
    settle_seconds: float = Field(default=5, ge=0)


class DeviceSettings(_Section):
    """One IEC 61850 monitor."""

    name: str = Field(min_length=1)
    host: str = Field(min_length=1)
    port: int = Field(default=102, gt=0, lt=65536)
    timeout_seconds: float = Field(default=10, gt=0)
    units: dict[str, str] = {}
    objects: dict[str, Quantity] = {}
    scale: dict[Quantity, Annotated[float, Field(gt=0)]] = {}


class SqlSourceSettings(ReadOptions):
    """A historian or lab database whose query returns readings."""

    name: str = Field(min_length=1)
    url: SecretStr
    query: str
    password_env: str | None = None
    cursor: str | None = None
    lookback_days: float = Field(default=30, ge=0)
    connect_timeout_seconds: float = Field(default=10, gt=0)
    timeout_seconds: float = Field(default=600, gt=0)
    """The longest wait for any one answer."""


class IntakeSettings(_Section):
    intake: FileSettings = FileSettings()
    devices: tuple[DeviceSettings, ...] = ()
    sql_sources: tuple[SqlSourceSettings, ...] = ()
    poll_cron: Annotated[str, AfterValidator(checked_cron)] = "*/15 * * * *"

    @field_validator("devices", "sql_sources")
    @classmethod
    def _named_apart(cls, listed: tuple[Any, ...]) -> tuple[Any, ...]:
        for name, count in Counter(each.name for each in listed).items():
            if count > 1:
                raise ValueError(f"the name {name!r} is used twice")
        return listed
