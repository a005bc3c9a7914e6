"""Monitors served by libiec61850, which shares no code with the product's client.

That library is under the GPL, so this file is only ever run as a process of its own, on loopback. It reads one JSON
line {"copies": 1, "nodes": {"SIML1": {"H2ppm": {"value": 5, ...}}}}, prints the ports, and then applies each further
line {"nodes": ...} to every copy.
"""

import json
import select
import socket
import sys

import pyiec61850.pyiec61850 as iec


def build(nodes):
    model = iec.IedModel_create("MON")
    device = iec.LogicalDevice_create("LD0", model)
    iec.CDC_ENS_create("Mod", iec.toModelNode(iec.LogicalNode_create("LLN0", device)), 0)
    for node_name, objects in nodes.items():
        node = iec.toModelNode(iec.LogicalNode_create(node_name, device))
        iec.CDC_ENS_create("Beh", node, 0)
        iec.CDC_ENS_create("Health", node, 0)
        for name, state in objects.items():
            if name not in ("Beh", "Health"):
                options = iec.CDC_OPTION_INST_MAG if "instant" in state else 0
                made = iec.CDC_MV_create(name, node, options, "scale" in state)
                if "units" in state:
                    attribute("units", iec.toModelNode(made), iec.IEC61850_CONSTRUCTED)
                    for part in ("SIUnit", "multiplier"):
                        attribute(part, iec.ModelNode_getChild(iec.toModelNode(made), "units"), iec.IEC61850_ENUMERATED)
                if "scale" in state:
                    attribute("sVC", iec.toModelNode(made), iec.IEC61850_CONSTRUCTED)
                    scaling = iec.ModelNode_getChild(iec.toModelNode(made), "sVC")
                    attribute("scaleFactor", scaling, iec.IEC61850_FLOAT32)
                    attribute("offset", scaling, iec.IEC61850_FLOAT32)
    return model


def attribute(name, parent, kind):
    return iec.DataAttribute_create(name, parent, kind, iec.IEC61850_FC_CF, 0, 0, 0)


def update(server, model, nodes):
    def at(path):
        return iec.toDataAttribute(iec.IedModel_getModelNodeByObjectReference(model, f"MONLD0/{path}"))

    iec.IedServer_lockDataModel(server)
    for node, objects in nodes.items():
        iec.IedServer_updateInt32AttributeValue(server, at(f"{node}.Beh.stVal"), objects.get("Beh", 1))
        iec.IedServer_updateInt32AttributeValue(server, at(f"{node}.Health.stVal"), objects.get("Health", 1))
        for name, state in objects.items():
            if name in ("Beh", "Health"):
                continue
            if "instant" in state:
                iec.IedServer_updateFloatAttributeValue(server, at(f"{node}.{name}.instMag.f"), state["instant"])
            for part, code in zip(("SIUnit", "multiplier"), state.get("units", ()), strict=False):
                iec.IedServer_updateInt32AttributeValue(server, at(f"{node}.{name}.units.{part}"), code)
            if "scale" in state:
                iec.IedServer_updateInt32AttributeValue(server, at(f"{node}.{name}.mag.i"), state["value"])
                iec.IedServer_updateFloatAttributeValue(server, at(f"{node}.{name}.sVC.scaleFactor"), state["scale"])
            else:
                iec.IedServer_updateFloatAttributeValue(server, at(f"{node}.{name}.mag.f"), state["value"])
            iec.IedServer_updateQuality(server, at(f"{node}.{name}.q"), state.get("quality", 0))
            stamp = iec.Timestamp_create()
            iec.Timestamp_setTimeInSeconds(stamp, state["seconds"])
            iec.Timestamp_setClockFailure(stamp, state.get("clock_failure", False))
            iec.Timestamp_setClockNotSynchronized(stamp, state.get("unsynchronized", False))
            iec.IedServer_updateTimestampAttributeValue(server, at(f"{node}.{name}.t"), stamp)
    iec.IedServer_unlockDataModel(server)


def start(model):
    server = iec.IedServer_create(model)
    iec.IedServer_setLocalIpAddress(server, "127.0.0.1")
    while not iec.IedServer_isRunning(server):  # another process may take the port first
        with socket.create_server(("127.0.0.1", 0)) as probe:
            port = probe.getsockname()[1]
        iec.IedServer_startThreadless(server, port)
    return server, port


def main():
    first = json.loads(sys.stdin.readline())
    models = [build(first["nodes"]) for _ in range(first["copies"])]
    servers, ports = zip(*map(start, models), strict=True)
    request = first
    while request:
        for server, model in zip(servers, models, strict=True):
            update(server, model, request["nodes"])
        print(json.dumps(ports), flush=True)
        # One loop serves them all: the library's own threads wait busily, and many of them swamp a machine.
        while not select.select([sys.stdin], [], [], 0.005)[0]:
            for server in servers:
                iec.IedServer_processIncomingData(server)
        request = json.loads(sys.stdin.readline() or "null")


if __name__ == "__main__":
    main()
