"""DGA monitors as IEC 61850 presents them: a logical node SIML for each oil compartment."""

import logging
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

log = logging.getLogger(__name__)

DEVICES_AT_ONCE = 256
# H2O is left out, as devices report a relative saturation in it. Edition 1 of the standard has H2 for H2ppm, and
# makers name the other gases likewise.
_OBJECTS = {f"{gas.upper()}{ending}": gas for ending in ("ppm", "") for gas in (*GASES, "o2", "n2")}
# Of each data object. `mag` moves only in steps of its deadband, so `instMag` comes first.
_MAGNITUDES = ("MX${}$instMag$f", "MX${}$instMag$i", "MX${}$mag$f", "MX${}$mag$i")
_QUALITY, _STAMP = "MX${}$q", "MX${}$t"
_FACTOR, _OFFSET = "CF${}$sVC$scaleFactor", "CF${}$sVC$offset"
_SI_UNIT, _MULTIPLIER = "CF${}$units$SIUnit", "CF${}$units$multiplier"
_ATTRIBUTES = (*_MAGNITUDES, _QUALITY, _STAMP, _FACTOR, _OFFSET, _SI_UNIT, _MULTIPLIER)
_NO_UNIT, _PPM = (0, 1), 52  # codes of SIUnit in IEC 61850-7-3
_HEALTH = {2: "health-warning", 3: "health-alarm"}
# The standard's measurements that are no dissolved gas.
_STANDARD = re.compile(r"H2O(?:Pap|Air|Tmp)?|Tmp|Lev|Pres|CmbuGas|FltGas")
_NODE = re.compile(r"\w*SIML\d*")
_BEHAVIOURS = {2: "blocked", 3: "test", 4: "test", 5: "off"}
# A value that is merely beyond the sensor's range may be an arc, so it stays in the analysis.
_HARMLESS = {"questionable", "overflow", "out-of-range", "inaccurate", "health-warning"}


@dataclass(frozen=True)
class Polled:
    device: DeviceSettings
    readings: list[dict[str, Any]] = field(default_factory=list)
    problem: str | None = None
    unread: list[str] = field(default_factory=list)
    """Measured data objects that were not read, as in SIML1.Tmp."""


def poll_devices(devices: Iterable[DeviceSettings]) -> Iterator[Polled]:
    with ThreadPoolExecutor(DEVICES_AT_ONCE) as threads:
        yield from threads.map(poll_device, devices)


def poll_device(device: DeviceSettings) -> Polled:
    try:
        with session(device.host, device.port, device.timeout_seconds) as connected:
            return _polled(connected, device)
    except TimeoutError:
        return Polled(device, problem=f"no answer within {device.timeout_seconds:g} s")
    except UserError as error:
        return Polled(device, problem=str(error))
    except Exception as error:  # Nonsense can break a decoder in any way.
        if isinstance(error, OSError) and not isinstance(error, TransportError):
            return Polled(device, problem=f"no connection: {error.strerror or error}")
        return Polled(device, problem=f"its answer makes no sense: {str(error)[:200]!r}")


def _polled(connected: Session, device: DeviceSettings) -> Polled:
    nodes: dict[tuple[str, str], set[str]] = {}
    for logical_device in connected.logical_devices():
        for variable in connected.variables(logical_device):
            if _NODE.fullmatch(node := variable.partition("$")[0]):
                nodes.setdefault((logical_device, node), set()).add(variable)
    measured = {place: objects for place in nodes if (objects := _objects(nodes[place], device))}
    unread = [
        f"{place[1]}.{name}"
        for place, variables in nodes.items()
        for name in _measured_objects(variables)
        if name not in measured.get(place, {}).values()
    ]
    if not measured:
        only = f", only {', '.join(unread[:20])}" if unread else ""
        raise UserError(f"it has no SIML node with a gas{only}; map its data objects under `objects`")
    readings = [
        {"unit_id": unit, **_reading(connected, device, place, nodes[place], measured[place])}
        for place, unit in _units(device, list(measured)).items()
    ]
    if strange := [name for name in unread if not _STANDARD.fullmatch(name.partition(".")[2])]:
        log.warning("%s: not read: %s; if one is a gas, map it under `objects`", device.name, ", ".join(strange[:20]))
    return Polled(device, readings, unread=unread)


def _measured_objects(variables: set[str]) -> list[str]:
    return sorted(found[1] for variable in variables if (found := re.fullmatch(r"\w+\$MX\$(\w+)\$q", variable)))


def _objects(variables: set[str], device: DeviceSettings) -> dict[str, str]:
    """The data object that holds each quantity."""
    present = {name.lower(): name for name in _measured_objects(variables)}
    mapped = {name.lower() for name in device.objects}
    found: dict[str, str] = {}
    for name, quantity in [
        *device.objects.items(),
        *(each for each in _OBJECTS.items() if each[0].lower() not in mapped),
    ]:
        if name.lower() in present:
            found.setdefault(quantity, present[name.lower()])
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
    wanted = [f"{node}${each.format(name)}" for name in objects.values() for each in _ATTRIBUTES]
    states = {f"{node}$ST$Beh$stVal": _BEHAVIOURS, f"{node}$ST$Health$stVal": _HEALTH}
    answers = connected.read(logical_device, [name for name in [*wanted, *states] if name in variables])
    of_node = [words.get(int(_number(answers.get(name)))) for name, words in states.items()]

    scales = {str(quantity): scale for quantity, scale in device.scale.items()}
    values: dict[str, Any] = {}
    flags: list[str] = []
    stamps: list[Any] = []
    withheld: set[str] = set()
    for quantity, name in objects.items():
        own = {each: answer for each in _ATTRIBUTES if (answer := answers.get(f"{node}${each.format(name)}"))}
        if not (_QUALITY in own and _STAMP in own and own.keys() & set(_MAGNITUDES)):
            flags.append(f"{quantity} withheld")
            continue
        scale = scales.get(quantity) or _ppm_per_unit(own)
        value = float(f"{_magnitude(own) * (scale or 1):.7g}")  # all that a 32-bit float holds
        said = _flags(own[_QUALITY], [*of_node, None if scale else "not-ppm"], value)
        flags += [f"{quantity}={value:g} {','.join(said)}"] if said else []
        withheld |= set(said) - _HARMLESS
        values |= {f"{quantity}_ppm": value} if set(said) <= _HARMLESS else {}
        stamps.append(own[_STAMP])
    if not stamps:
        raise UserError(f"it withholds every value of {node}")
    # Each value is stamped when it last changed, so the newest stamp is that of the analysis.
    newest = max(stamps, key=lambda stamp: stamp.value)
    distrust = [] if any(f"{gas}_ppm" in values for gas in GASES) else sorted(withheld)
    clock = TimeQuality.from_octet(newest.quality)
    distrust += ["clock failure"] if clock.clock_failure else []
    # Many monitors have no time source at all, and a clock that drifts by minutes does a daily verdict no harm.
    flags += ["clock not synchronized"] if clock.clock_not_synchronized else []
    return values | {
        "sampled_at": pd.Timestamp(newest.value).tz_convert(None).round("s"),
        "device_flags": "|".join(flags) or None,
        "quality": ", ".join(distrust) or None,
    }


def _magnitude(own: dict[str, Any]) -> float:
    attribute = next(each for each in _MAGNITUDES if each in own)
    value = _number(own[attribute])
    return value if attribute.endswith("f") else value * (_number(own.get(_FACTOR)) or 1) + _number(own.get(_OFFSET))


def _ppm_per_unit(own: dict[str, Any]) -> float | None:
    """None for a unit that is no concentration by volume."""
    unit, power = _number(own.get(_SI_UNIT)), _number(own.get(_MULTIPLIER))
    if unit in _NO_UNIT and power < 0:
        return 10 ** (power + 6)  # a plain fraction: micro is ppm, and centi is per cent
    return 10**power if unit in (*_NO_UNIT, _PPM) else None


def _number(data: Any) -> float:
    return float(data.value) if data else 0.0


def _flags(quality: Any, others: list[str | None], value: float) -> list[str]:
    said = [*str(Quality.from_bitstring(quality)).split(","), *others, None if math.isfinite(value) else "invalid"]
    return list(dict.fromkeys(flag for flag in said if flag and flag != "good"))
