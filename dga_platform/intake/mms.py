"""A read-only IEC 61850 MMS session with one deadline for everything it does.

It uses open61850's codecs rather than its client, whose time-outs start again with every byte received and so never
end a device that trickles or floods.
"""

import itertools
import socket
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from open61850.data import IECData
from open61850.mms import pdu, transport
from open61850.mms.association import AssociationParameters, association_request, decode_association_response
from open61850.mms.errors import DataAccessError, MmsProtocolError

MAX_BYTES_RECEIVED = 16 << 20
SMALLEST_TPDU = 128  # which every device must accept


class _LimitedSocket(socket.socket):
    deadline = 0.0
    allowance = MAX_BYTES_RECEIVED

    def recv(self, size: int, flags: int = 0, /) -> bytes:
        if (left := self.deadline - time.monotonic()) <= 0:
            raise TimeoutError
        self.settimeout(left)
        data = super().recv(size, flags)
        self.allowance -= len(data)
        if self.allowance < 0:
            raise MmsProtocolError("it sends without end")
        return data


class Session:
    def __init__(self, connection: transport.IsoConnection) -> None:
        self._connection, self._invoke_ids = connection, itertools.count(1)
        connection.send(association_request(AssociationParameters()))
        decode_association_response(self._receive())

    def logical_devices(self) -> list[str]:
        return self._names(pdu.OBJECT_CLASS_DOMAIN, None)

    def variables(self, logical_device: str) -> list[str]:
        return self._names(pdu.OBJECT_CLASS_NAMED_VARIABLE, logical_device)

    def read(self, logical_device: str, variables: Sequence[str]) -> dict[str, IECData]:
        """In one request, so that the values belong together. One that the device withholds is left out."""
        request = pdu.read_request([pdu.ObjectName(variable, logical_device) for variable in variables])
        results = zip(variables, pdu.read_response(self._ask(request, pdu.SERVICE_READ)), strict=True)
        return {variable: result for variable, result in results if not isinstance(result, DataAccessError)}

    def _names(self, object_class: int, domain: str | None) -> list[str]:
        names: list[str] = []
        while True:
            request = pdu.get_name_list_request(object_class, domain, names[-1] if names else None)
            page, has_more = pdu.get_name_list_response(self._ask(request, pdu.SERVICE_GET_NAME_LIST))
            names += page
            if not (has_more and page):
                return names

    def _ask(self, request: bytes, service: int) -> bytes:
        invoke_id = next(self._invoke_ids)
        self._connection.send(pdu.wrap(pdu.confirmed_request(invoke_id, request)))
        answer: Any = None
        while answer is None or isinstance(answer, pdu.InformationReport):
            answer = pdu.decode_pdu(pdu.unwrap(self._receive()))
        if not isinstance(answer, pdu.ConfirmedResponse) or (answer.invoke_id, answer.service) != (invoke_id, service):
            raise MmsProtocolError("it refused a request")
        return answer.content

    def _receive(self) -> bytes:
        if (data := self._connection.recv()) is None:
            raise ConnectionError("it closed the connection")
        return data


@contextmanager
def session(host: str, port: int, seconds: float) -> Iterator[Session]:
    deadline = time.monotonic() + seconds
    with _LimitedSocket(fileno=socket.create_connection((host, port), seconds).detach()) as limited:
        limited.deadline = deadline
        limited.settimeout(seconds)
        limited.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        transport.send_tpkt(limited, transport.connection_request())
        if transport.recv_tpkt(limited) is None:
            raise ConnectionError("it closed the connection")
        yield Session(transport.IsoConnection(limited, tpdu_size=SMALLEST_TPDU))
