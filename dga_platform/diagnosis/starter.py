"""The diagnoser that ships: the standards' soft votes, joined with small networks fitted on public cases."""

import hashlib
import json
from dataclasses import asdict, dataclass
from functools import cache, cached_property
from importlib.resources import files
from typing import Any, NamedTuple, Self

import numpy as np

from dga_platform.diagnosis.bounds import allowed_faults
from dga_platform.diagnosis.calibration import NEVER_IMPOSSIBLE, Calibration
from dga_platform.diagnosis.families import FAMILIES, by_family, from_families, normalised, within_family
from dga_platform.diagnosis.features import as_samples, mix_features, ppm_of
from dga_platform.diagnosis.votes import Votes, soft_votes, standard_errors
from dga_platform.gases import FAULT_GASES, FAULTS
from dga_platform.standards.duval import TRIANGLE_1_GASES
from dga_platform.standards.samples import Samples

PARAMETERS = files(__package__).joinpath("starter.json")
# The networks' part in each question. The standards that are best at that question have the rest.
NETWORKS_IN_FAMILY, NETWORKS_IN_DISCHARGE, NETWORKS_IN_THERMAL = 0.7, 0.25, 0.4
_IS_DISCHARGE = np.isin(FAULTS, FAMILIES["discharge"])
_IS_MIXED = np.isin(FAULTS, ["DT"])


class Opinion(NamedTuple):
    """What the starter makes of each sample, given that there is a fault."""

    types: np.ndarray  # [rows, FAULTS]
    agreed_discharge: np.ndarray  # how often Duval's triangle and pentagon name the same discharge


@dataclass(frozen=True)
class Network:
    """One tanh layer on `mix_features`, and a softmax over `faults`. A layer's last row is its bias."""

    faults: list[str]
    hidden: list[list[float]]
    output: list[list[float]]

    def probabilities(self, features: np.ndarray) -> np.ndarray:
        hidden, output = np.array(self.hidden), np.array(self.output)
        scores = np.tanh(features @ hidden[:-1] + hidden[-1]) @ output[:-1] + output[-1]
        probabilities = np.zeros((len(features), len(FAULTS)))
        probabilities[:, [FAULTS.index(fault) for fault in self.faults]] = normalised(np.exp(scores))
        return probabilities


@dataclass(frozen=True)
class Starter:
    networks: list[Network]
    no_fault_by_status: list[float]  # the share of cases that had no fault, at IEEE status 1, 2 and 3
    # By gas: log(1 + ppm) as `weights` on those of the triangle's gases and on 1, and the `spread` about that.
    unmeasured: dict[str, dict[str, Any]]
    calibration: Calibration
    credit: str = ""

    @cached_property
    def name(self) -> str:
        return f"starter {hashlib.sha256(self.to_json().encode()).hexdigest()[:8]}"

    def opinion(self, gases: Samples) -> Opinion:
        """For samples with all five gases."""
        votes, allowed = soft_votes(gases), allowed_faults(gases)
        networks = self.by_networks(ppm_of(gases), allowed)
        families = _pooled(by_family(networks), by_family(votes.rules * allowed), NETWORKS_IN_FAMILY)
        classes = np.where(
            _IS_DISCHARGE,
            _pooled(within_family(networks), _discharge_votes(votes, gases), NETWORKS_IN_DISCHARGE),
            _pooled(within_family(networks), thermal_votes(votes), NETWORKS_IN_THERMAL),
        )
        types = self.calibration.applied(from_families(families, classes * allowed))
        return Opinion(types, (votes.triangle * votes.pentagon * allowed)[:, _IS_DISCHARGE].sum(axis=1))

    def by_networks(self, ppm: np.ndarray, allowed: np.ndarray) -> np.ndarray:
        features = mix_features(ppm)
        mean = np.mean([network.probabilities(features) for network in self.networks], axis=0)
        return normalised((mean + NEVER_IMPOSSIBLE) * allowed)

    def no_fault(self, status: np.ndarray) -> np.ndarray:
        """The probability of no fault at each IEEE status; NaN where there is none."""
        return np.select([status == each for each in (1, 2, 3)], self.no_fault_by_status, np.nan)

    def completed(self, ppm: np.ndarray, detection: np.ndarray) -> tuple[Samples, np.ndarray]:
        """Samples with all five gases, and the row that each stands for.

        A row that lacks hydrogen or ethane stands several times, with the range of values that its other gases suggest.
        """
        errors, lacking = standard_errors(), np.isnan(ppm).any(axis=1)
        rows = np.concatenate([np.flatnonzero(~lacking), np.flatnonzero(lacking).repeat(len(errors))])
        filled, guessed = ppm[rows], lacking[rows]
        for gas, line in self.unmeasured.items():
            at = FAULT_GASES.index(gas)
            likely = triangle_logs(filled[guessed]) @ line["weights"]
            values = np.expm1(likely + line["spread"] * np.resize(errors[:, at], len(likely))).clip(min=0)
            filled[guessed, at] = np.where(np.isnan(filled[guessed, at]), values, filled[guessed, at])
        return as_samples(filled, detection[rows]), rows

    def to_json(self) -> str:
        return json.dumps(asdict(self), ensure_ascii=False, sort_keys=True) + "\n"

    @classmethod
    def from_json(cls, text: str) -> Self:
        fields = json.loads(text)
        networks = [Network(**network) for network in fields.pop("networks")]
        return cls(networks, calibration=Calibration(**fields.pop("calibration")), **fields)


@cache
def shipped_starter() -> Starter:
    return Starter.from_json(PARAMETERS.read_text(encoding="utf-8"))


def triangle_logs(ppm: np.ndarray) -> np.ndarray:
    """log(1 + ppm) of the triangle's three gases, and a column of ones."""
    logs = np.log1p(ppm[:, [FAULT_GASES.index(gas) for gas in TRIANGLE_1_GASES]])
    return np.column_stack([logs, np.ones(len(ppm))])


def thermal_votes(votes: Votes) -> np.ndarray:
    """The ratio methods weigh ethylene against ethane, which tells temperatures apart better than the triangle."""
    return (votes.iec + votes.dlt) / 2


def _discharge_votes(votes: Votes, gases: Samples) -> np.ndarray:
    """The triangle's, which was drawn from inspected cases. Its mixed zone counts only if methane shows heating too."""
    shows_heating = gases.ppm["ch4"] > gases.ppm["h2"]
    return votes.triangle * (~_IS_MIXED | shows_heating[:, None])


def _pooled(networks: np.ndarray, votes: np.ndarray, networks_part: float) -> np.ndarray:
    return networks_part * networks + (1 - networks_part) * votes
