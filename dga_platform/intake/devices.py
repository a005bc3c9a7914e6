"""DGA monitors as IEC 61850 presents them: a logical node SIML for each oil compartment."""

import math
import re
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from typing import Any

import pandas as pd
from open61850.mms.transport import TransportError
from open61850.quality import Quality, TimeQuality

from dga_platform.errors import UserError
from dga_platform.gases import GASES
from dga_platform.intake.fields import QUANTITIES
from dga_platform.intake.mms import Session, session
from dga_platform.intake.settings import DeviceSettings

DEVICES_AT_ONCE = 256
# H2O is left out, as devices report a relative saturation in it. Edition 1 of the standard has H2 for H2ppm.
_OBJECTS = {f"{gas.upper()}ppm": gas for gas in (*GASES, "o2", "n2")} | {"H2": "h2"}
_NODE = re.compile(r"\w*SIML\d*")
_BEHAVIOURS = {2: "blocked", 3: "test", 4: "test", 5: "off"}
# A value that is merely beyond the sensor's range may be an arc, so it stays in the analysis.
_HARMLESS = {"questionable", "overflow", "out-of-range", "inaccurate"}


@dataclass(frozen=True)
class Polled:
    device: DeviceSettings
    readings: list[dict[str, Any]] = field(default_factory=list)
    problem: str | None = None


def poll_devices(devices: Iterable[DeviceSettings]) -> Iterator[Polled]:
    with ThreadPoolExecutor(DEVICES_AT_ONCE) as threads:
        yield from threads.map(poll_device, devices)


def poll_device(device: DeviceSettings) -> Polled:
    try:
        with session(device.host, device.port, device.timeout_seconds) as connected:
            return Polled(device, _readings(connected, device))
    except TimeoutError:
        return Polled(device, problem=f"no answer within {device.timeout_seconds:g} s")
    except UserError as error:
        return Polled(device, problem=str(error))
    except Exception as error:  # Nonsense can break a decoder in any way.
        if isinstance(error, OSError) and not isinstance(error, TransportError):
            return Polled(device, problem=f"no connection: {error.strerror or error}")
        return Polled(device, problem=f"its answer makes no sense: {str(error)[:200]!r}")


def _readings(connected: Session, device: DeviceSettings) -> list[dict[str, Any]]:
    nodes: dict[tuple[str, str], set[str]] = {}
    for logical_device in connected.logical_devices():
        for variable in connected.variables(logical_device):
            if _NODE.fullmatch(node := variable.partition("$")[0]):
                nodes.setdefault((logical_device, node), set()).add(variable)
    measured = {place: objects for place in nodes if (objects := _objects(place[1], nodes[place], device))}
    if not measured:
        raise UserError("it has no SIML node with a gas; map its data objects under `objects`")
    return [
        {"unit_id": unit, **_reading(connected, device, place, nodes[place], measured[place])}
        for place, unit in _units(device, list(measured)).items()
    ]


def _objects(node: str, variables: set[str], device: DeviceSettings) -> dict[str, str]:
    """The data object that holds each quantity."""
    found: dict[str, str] = {}
    for name, quantity in [
        *device.objects.items(),
        *(pair for pair in _OBJECTS.items() if pair[0] not in device.objects),
    ]:
        if f"{node}$MX${name}$q" in variables:
            found.setdefault(quantity, name)
    return {quantity: found[quantity] for quantity in QUANTITIES if quantity in found}


def _units(device: DeviceSettings, places: list[tuple[str, str]]) -> dict[tuple[str, str], str]:
    names = [node for _, node in places]
    short = {place: place[1] if names.count(place[1]) == 1 else "/".join(place) for place in places}
    known = {name: place for place in places for name in (short[place], "/".join(place))}
    if unknown := sorted(device.units.keys() - known.keys()):
        raise UserError(f"it has no node {unknown[0]}, only {', '.join(short.values())}")
    units = {place: device.name if len(places) == 1 else f"{device.name}/{short[place]}" for place in places}
    return units | {known[name]: unit for name, unit in device.units.items()}


def _reading(
    connected: Session, device: DeviceSettings, place: tuple[str, str], variables: set[str], objects: dict[str, str]
) -> dict[str, Any]:
    logical_device, node = place
    attributes = ["MX${}$mag$f", "MX${}$mag$i", "MX${}$q", "MX${}$t", "CF${}$sVC$scaleFactor", "CF${}$sVC$offset"]
    wanted = [f"{node}${each.format(name)}" for name in objects.values() for each in attributes]
    answers = connected.read(logical_device, [name for name in [*wanted, f"{node}$ST$Beh$stVal"] if name in variables])
    behaviour = _BEHAVIOURS.get(getattr(answers.get(f"{node}$ST$Beh$stVal"), "value", 1))

    scales = {str(quantity): scale for quantity, scale in device.scale.items()}
    values: dict[str, Any] = {}
    flags: list[str] = []
    stamps: list[Any] = []
    withheld: set[str] = set()
    for quantity, name in objects.items():
        real, whole, quality, stamp, factor, offset = (
            answers.get(f"{node}${each.format(name)}") for each in attributes
        )
        if not (quality and stamp and (real or whole)):
            continue
        value = _number(real) if real else _number(whole) * (_number(factor) or 1) + _number(offset)
        value = float(f"{value * scales.get(quantity, 1):.7g}")  # all that a 32-bit float holds
        said = _flags(quality, behaviour, value)
        flags += [f"{quantity}={value:g} {','.join(said)}"] if said else []
        withheld |= set(said) - _HARMLESS
        values |= {f"{quantity}_ppm": value} if set(said) <= _HARMLESS else {}
        stamps.append(stamp)
    if not stamps:
        raise UserError(f"it withholds every value of {node}")
    # Each value is stamped when it last changed, so the newest stamp is that of the analysis.
    newest = max(stamps, key=lambda stamp: stamp.value)
    distrust = [] if any(f"{gas}_ppm" in values for gas in GASES) else sorted(withheld)
    distrust += ["clock failure"] if TimeQuality.from_octet(newest.quality).clock_failure else []
    return values | {
        "sampled_at": pd.Timestamp(newest.value).tz_convert(None).round("s"),
        "device_flags": "|".join(flags) or None,
        "quality": ", ".join(distrust) or None,
    }


def _number(data: Any) -> float:
    return float(data.value) if data else 0.0


def _flags(quality: Any, behaviour: str | None, value: float) -> list[str]:
    said = [*str(Quality.from_bitstring(quality)).split(","), behaviour, None if math.isfinite(value) else "invalid"]
    return list(dict.fromkeys(flag for flag in said if flag and flag != "good"))
