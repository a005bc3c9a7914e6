"""The [warning] and [sampling] sections of dga.toml."""

from typing import Annotated

import pydantic

from dga_platform.monitoring.rules import ACT, RULES, WATCH, Rule

Days = Annotated[int, pydantic.Field(ge=1, le=3653, strict=True)]


class WarningSettings(pydantic.BaseModel):
    model_config = pydantic.ConfigDict(extra="forbid", frozen=True)

    false_alarms_per_year: float = pydantic.Field(default=0.1, ge=0.02, le=2)


class SamplingSettings(pydantic.BaseModel):
    model_config = pydantic.ConfigDict(extra="forbid", frozen=True)

    ahead_days: Days = 30
    routine_days: Days = RULES["routine"].sample_every
    watch_days: Days | None = None
    act_days: Days | None = None
    rules: dict[str, Days] = {}
    units: dict[str, Days] = {}

    @pydantic.field_validator("rules")
    @classmethod
    def _name_rules(cls, rules: dict[str, int]) -> dict[str, int]:
        if unknown := sorted(rules.keys() - RULES.keys()):
            raise ValueError(f"there is no rule {unknown[0]!r}; `dga rules` lists them")
        return rules

    def days_between_samples(self, rule: Rule) -> int:
        """The user's interval for the rule. Else its own, but no graver status is sampled less often than a milder."""
        if rule.name in self.rules:
            return self.rules[rule.name]
        routine_days = self.rules.get("routine", self.routine_days)
        if rule.sample_every == RULES["routine"].sample_every:
            return routine_days
        at_most = {WATCH: [self.watch_days], ACT: [self.watch_days, self.act_days]}.get(rule.status or 0, [])
        return min(filter(None, [rule.sample_every, routine_days, *at_most]))
