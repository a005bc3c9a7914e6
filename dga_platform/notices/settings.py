"""The [notify] section of dga.toml."""

from typing import Literal

import pydantic

CLOCK_TIME = r"^([01]\d|2[0-3]):[0-5]\d$"
WEBHOOK = "webhook"


class Route(pydantic.BaseModel):
    model_config = pydantic.ConfigDict(extra="forbid", frozen=True, hide_input_in_errors=True)

    name: str = pydantic.Field(min_length=1)
    url: pydantic.SecretStr
    severity: Literal["watch", "act"] = "watch"
    sites: tuple[str, ...] = ()
    problems: bool = True
    digest: bool = False

    def covers(self, site: str | None) -> bool:
        return not self.sites or (site or "").casefold() in {each.casefold() for each in self.sites}


class NotifySettings(pydantic.BaseModel):
    model_config = pydantic.ConfigDict(extra="forbid", frozen=True, hide_input_in_errors=True)

    routes: tuple[Route, ...] = ()
    repeat_after_hours: float = pydantic.Field(default=12, gt=0)
    digest_at: str = pydantic.Field(default="07:00", pattern=CLOCK_TIME)
    quiet_source_days: float = pydantic.Field(default=14, gt=0)
    heartbeat_url: pydantic.HttpUrl | None = pydantic.Field(default=None, repr=False)

    @pydantic.field_validator("routes")
    @classmethod
    def _usable(cls, routes: tuple[Route, ...]) -> tuple[Route, ...]:
        names = [WEBHOOK, *(route.name for route in routes)]
        if len(set(names)) < len(names):
            raise ValueError(f"each route needs a name of its own, other than {WEBHOOK!r}")
        return routes
