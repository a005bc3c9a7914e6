"""The headers understood in meter files: the joined file, and the tables of batches, verifications and faults."""

from dga_platform.intake.fields import Field, Schema, aliases
from dga_platform.meters.records import DATES

_ALIASES = {
    "meter_id": "meter, meter no, meter number, meter serial, serial number, serial no, serial, asset no, asset number,"
    "barcode, 电能表编号, 电表编号, 表号, 资产编号, 条形码, 条码",
    "manufacturer": "maker, make, vendor, supplier, 厂商, 厂家, 生产厂家, 生产厂商, 制造单位, 供应商",
    "batch": "batch id, batch no, batch number, delivery batch, lot, lot no, lot number,"
    "批次, 批次号, 到货批次, 到货批次号",
    "supply_office": "office, supply station, power supply office, depot, district, 供电所, 供电单位",
    "specification": "spec, rating, meter type, model, 规格, 设备规格, 型号",
    "communication": "communication mode, comms, comm mode, 通信方式, 通讯方式",
    "verification_result": "verification conclusion, test result, 检定结论, 综合结论, 检定结果",
    "verified_on": "verification date, date verified, verified, verified at, test date, 检定时间, 检定日期",
    "installed_on": "installation date, install date, date installed, installed, installed at, 安装时间, 安装日期",
    "failed_on": "failure date, fault date, date failed, failed, failed at, 故障时间, 故障日期",
    "removed_on": "removal date, date removed, removed, removed at, retired on, replaced on,"
    "拆除时间, 拆除日期, 拆回日期",
    "reported_on": "date reported, reported, reported at, fault reported on, 上报时间, 上报日期, 报修时间, 报修日期",
    "fault_category": "failure category, category, 一级故障, 一级故障类型, 故障类别, 故障大类",
    "fault_type": "failure type, fault, failure mode, 二级故障, 二级故障类型, 故障类型",
}

SCHEMA = Schema(
    "meter records",
    tuple(Field(name, "day" if name in DATES else "text", aliases(names)) for name, names in _ALIASES.items()),
    needs=(("meter_id", "batch"), tuple(name for name in _ALIASES if name != "meter_id")),
)
