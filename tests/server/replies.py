"""The tokens of a reply."""

import struct

from . import wire
from .text import to_utf16

RETURN_STATUS, COLUMNS, ERROR, INFO, LOGIN_ACK, ROW, ENVIRONMENT = 0x79, 0x81, 0xAA, 0xAB, 0xAD, 0xD1, 0xE3
DONE, DONE_PROCEDURE = 0xFD, 0xFE
MORE, FAILED, COUNTED, ATTENTION = 0x01, 0x02, 0x10, 0x20
DATABASE, PACKET_SIZE, COLLATION, BEGIN, COMMIT, ROLLBACK, ROUTING = 1, 4, 7, 8, 9, 10, 20
NULLABLE, WRITABLE, IDENTITY, COMPUTED = 0x01, 0x08, 0x10, 0x20
ROWVERSION_USER_TYPE = 80
SELECT_COMMAND = 0xC1


def _text(text, prefix="B"):
    data = to_utf16(text)
    return struct.pack("<" + prefix, len(data) // 2) + data


class Reply:
    def __init__(self):
        self._data = bytearray()
        self._last_done = None

    def _token(self, token, body):
        self._data += struct.pack("<BH", token, len(body)) + body

    def done(self, count=None, status=0, command=0, token=DONE):
        self._last_done = len(self._data)
        status |= MORE | (0 if count is None else COUNTED)
        self._data += struct.pack("<BHHQ", token, status, command, count or 0)

    def message(self, number, text, severity):
        body = struct.pack("<iBB", number, 1, severity) + _text(text[:2000], "H") + _text("test") + _text("")
        self._token(ERROR if severity > 10 else INFO, body + struct.pack("<I", 1))

    def error(self, error):
        self.message(error.number, error.message, error.severity)
        self.done(status=FAILED)

    def returned(self, status):
        self._data += struct.pack("<Bi", RETURN_STATUS, status)
        self.done(token=DONE_PROCEDURE)

    def logged_in(self, database, packet_size):
        self._token(ENVIRONMENT, bytes([DATABASE]) + _text(database) + _text("master"))
        self._token(ENVIRONMENT, bytes([COLLATION, len(wire.COLLATION)]) + wire.COLLATION + b"\0")
        self._token(LOGIN_ACK, b"\x01\x74\0\0\x04" + _text("Microsoft SQL Server") + b"\x10\0\x03\xe8")
        self._token(ENVIRONMENT, bytes([PACKET_SIZE]) + _text(str(packet_size)) + _text("4096"))

    def route(self, host, port):
        target = struct.pack("<BH", 0, port) + _text(host, "H")
        self._token(ENVIRONMENT, struct.pack("<BH", ROUTING, len(target)) + target + b"\0\0")

    def transaction(self, change):
        descriptor = struct.pack("<BQ", 8, 1)
        self._token(ENVIRONMENT, bytes([change]) + (descriptor + b"\0" if change == BEGIN else b"\0" + descriptor))

    def rows(self, values, rows, text_size):
        """`values` describes the columns."""
        data = bytearray(struct.pack("<BH", COLUMNS, len(values)))
        for value in values:
            flags, column = NULLABLE, value.column
            if column:
                flags = NULLABLE * column.nullable
                flags |= IDENTITY if column.identity else COMPUTED if column.computed else WRITABLE
            data += struct.pack("<IH", ROWVERSION_USER_TYPE * (value.type.name == "timestamp"), flags)
            data += wire.type_info(value.type) + _text(value.name)
        writers = [wire.writer(value.type, text_size) for value in values]
        for row in rows:
            data.append(ROW)
            for write, cell in zip(writers, row):
                data += write(cell)
        self._data += data

    def finish(self):
        """Returns the message, with its last DONE marked as final."""
        if self._last_done != len(self._data) - 13:
            self.done()
        self._data[self._last_done + 1] &= ~MORE
        return bytes(self._data)
