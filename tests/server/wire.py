"""TYPE_INFO and the values of result sets, as TDS lays them out."""

import struct
import uuid

from .datatypes import DAY, KINDS, MAX, MINUTE, SCALED_MOMENTS, SECOND, YEAR_1900, scale_to_offset, time_size
from .text import from_stored, to_utf16

COLLATION = bytes.fromhex("0904d00034")
GUID, INTN, BITN, FLOATN, MONEYN, DATETIMEN, NVARCHAR = 0x24, 0x26, 0x68, 0x6D, 0x6E, 0x6F, 0xE7
TOKENS = {
    "bit": BITN,
    **dict.fromkeys(("tinyint", "smallint", "int", "bigint"), INTN),
    **dict.fromkeys(("real", "float"), FLOATN),
    **dict.fromkeys(("smallmoney", "money"), MONEYN),
    **dict.fromkeys(("smalldatetime", "datetime"), DATETIMEN),
    "uniqueidentifier": GUID,
    "timestamp": KINDS["binary"].id,
    "xml": NVARCHAR,
}
LONG_NULL = b"\xff" * 8


def token(datatype):
    """Types that have no nullable form of their own go by their number in the catalog."""
    return TOKENS.get(datatype.name, KINDS[datatype.name].id)


def type_info(datatype):
    start = bytes([token(datatype)])
    if datatype.family in ("text", "xml", "binary"):
        return start + struct.pack("<h", datatype.size) + (b"" if datatype.family == "binary" else COLLATION)
    if datatype.name in ("decimal", "numeric"):
        return start + bytes([datatype.size, datatype.precision, datatype.scale])
    if datatype.name in SCALED_MOMENTS:
        return start + bytes([datatype.scale])
    return start if datatype.name == "date" else start + bytes([datatype.size])


def _scaled(number, scale):
    numerator, denominator = number.as_integer_ratio()  # Decimal's own arithmetic would round at 28 digits
    return numerator * 10**scale // denominator


def _decimal(number, datatype):
    scaled = _scaled(number, datatype.scale)
    if datatype.name == "money":
        return struct.pack("<iI", scaled >> 32, scaled & 0xFFFFFFFF)
    if datatype.name == "smallmoney":
        return struct.pack("<i", scaled)
    return bytes([scaled >= 0]) + abs(scaled).to_bytes(datatype.size - 1, "little")


def _moment(moment, datatype):
    day, ticks = divmod(int(moment), DAY)
    if datatype.name == "datetime":
        return struct.pack("<iI", day - YEAR_1900 // DAY, round(ticks * 300 / SECOND))
    if datatype.name == "smalldatetime":
        return struct.pack("<HH", day - YEAR_1900 // DAY, ticks // MINUTE)
    data = b""
    if datatype.name != "date":
        data += (ticks // 10 ** (7 - datatype.scale)).to_bytes(time_size(datatype.scale), "little")
    if datatype.name != "time":
        data += day.to_bytes(3, "little")
    if datatype.name == "datetimeoffset":
        data += struct.pack("<h", scale_to_offset(-moment.as_tuple().exponent))
    return data


def _text(text, datatype):
    return to_utf16(text) if token(datatype) == NVARCHAR or datatype.unicode else (
        from_stored(text).encode("cp1252", "replace"))


ENCODERS = {
    "integer": lambda number, datatype: number.to_bytes(datatype.size, "little", signed=datatype.size > 1),
    "float": lambda number, datatype: struct.pack("<d" if datatype.size == 8 else "<f", number),
    "guid": lambda text, _: uuid.UUID(str(text)).bytes_le,
    "binary": lambda data, _: bytes(data),
    "decimal": _decimal,
    "moment": _moment,
    "text": _text,
    "xml": _text,
}


def writer(datatype, text_size):
    """Returns a function from a value, as PostgreSQL gave it, to its bytes in a row."""
    encode = ENCODERS[datatype.family]

    def write_long(cell):
        if cell is None:
            return LONG_NULL
        data = encode(cell, datatype)[:text_size - text_size % 2 * datatype.unicode]
        return struct.pack("<Q", len(data)) + (struct.pack("<I", len(data)) + data if data else b"") + bytes(4)

    def write_string(cell):
        if cell is None:
            return b"\xff\xff"
        data = encode(cell, datatype)
        return struct.pack("<H", len(data)) + data

    def write_scalar(cell):
        data = b"" if cell is None else encode(cell, datatype)
        return bytes([len(data)]) + data

    if datatype.size == MAX:
        return write_long
    return write_string if datatype.family in ("text", "binary") else write_scalar
