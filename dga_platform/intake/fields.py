"""What a kind of file may hold."""

from dataclasses import dataclass
from typing import Literal

from dga_platform.gases import GASES

QUANTITIES = (*GASES, "o2", "n2", "h2o")
QUANTITY_COLUMNS = [f"{quantity}_ppm" for quantity in QUANTITIES]


@dataclass(frozen=True)
class Field:
    """A column to look for. Where several headers match, the earlier alias wins."""

    name: str
    kind: Literal["text", "number", "day", "day or year", "time", "gas"]
    aliases: tuple[str, ...] = ()


@dataclass(frozen=True)
class Schema:
    """The fields of one kind of file. A table needs at least one field of each group in `needs`."""

    title: str
    fields: tuple[Field, ...]
    needs: tuple[tuple[str, ...], ...] = ()


def aliases(listed: str) -> tuple[str, ...]:
    return tuple(name.strip() for name in listed.split(","))


UNIT = Field(
    "unit_id",
    "text",
    aliases(
        "transformer id, unit, transformer, transformer name, transformer no, transformer number, unit name, unit no,"
        "unit number, asset id, asset, asset name, asset no, asset number, equipment id, equipment, equipment name,"
        "equipment no, equipment number, equipnum, apparatus, trafo, trafo id, tx, tx id, xfmr, device id, device,"
        "device name, monitor id, monitor, serial number, serial no, serialnum, serial,"
        "transformer tag, asset tag, equipment tag, unit tag, transformer code, asset code, equipment code, unit code,"
        "transformer serial, transformer serial number, transformer serial no, transformator,"
        "设备编号, 设备名称, 设备, 变压器编号, 变压器名称, 变压器, 主变名称, 主变编号, 主变, 设备id, 设备编码"
    ),
)
SITE = Field("site", "text", aliases("substation, station, location, plant, 变电站, 站名"))
TIME_NAMES = aliases(
    "sampled at, sample date time, sample timestamp, sample date, sampling date, date sampled, date of sample,"
    "date of sampling, sampled on, sampled, collection date, collected, timestamp, date time, date and time,"
    "measured at, measurement date, reading date, date, day, sample time, sampling time, measurement time,"
    "reading time, acquisition time, time, ts, recorded at, test date, analysis date, datum, zeit, uhrzeit, fecha,"
    "取样时间, 取样日期, 采样时间, 采样日期, 采集时间, 监测时间, 日期时间, 日期, 时间, 时间戳, 检测时间, 检测日期,"
    "试验日期, 试验时间, 分析日期"
)
SAMPLED_AT = Field("sampled_at", "time", TIME_NAMES)
GAS_FIELDS = tuple(Field(column, "gas") for column in QUANTITY_COLUMNS)

# A table with one row per gas has these in place of a column for each gas.
GAS_NAME = Field(
    "gas",
    "text",
    aliases("gas name, gas type, parameter, analyte, component, compound, variable, 气体, 气体名称, 组分, 气体组分"),
)
GAS_VALUE = Field(
    "value", "gas", aliases("ppm, value ppm, concentration, result, reading, amount, 浓度, 含量, 数值, 值, 测量值")
)
GAS_MEASURE = Field("measure", "text", aliases("uom, unit of measure, units, unit, 单位"))
ROW_PER_GAS = (GAS_NAME, GAS_VALUE, GAS_MEASURE)
