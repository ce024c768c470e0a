"""Turns the bulk stream into the text that COPY reads, refusing what SQL Server would."""

import math
import struct
import uuid

from . import wire
from .datatypes import DAY, MAX, MINUTE, SCALED_MOMENTS, offset_to_scale, time_size
from .errors import SqlError, unsupported
from .replies import COLUMNS, DONE, ROW
from .text import from_utf16, to_stored

NULL = r"\N"
LAST_DAY = 3652058
LONG_NULL, UNKNOWN_LENGTH = -1, -2
ESCAPES = str.maketrans({"\\": "\\\\", "\t": "\\t", "\n": "\\n", "\r": "\\r"})
unpack_chunk_length = struct.Struct("<I").unpack_from
unpack_total_length = struct.Struct("<q").unpack_from


def _invalid(column):
    return SqlError(4896, f"Invalid column value from bcp client for column '{column.name}'.")


def _wrong_length(column):
    return SqlError(4815, f"Received an invalid column length from the bcp client for column '{column.name}'.")


def _text_decoder(column):
    datatype = column.type
    width = 0 if datatype.varying else datatype.length

    def decode(data):
        if datatype.unicode and len(data) % 2:
            raise SqlError(4895, f"Unicode data is odd byte size for column '{column.name}'.")
        text = (from_utf16(data) if datatype.unicode else data.decode("cp1252", "replace")).ljust(width)
        if text.isascii() and text.isprintable() and "\\" not in text:
            return text
        return to_stored(text).translate(ESCAPES)

    return decode


def _decimal_decoder(column):
    limit, exponent = 10**column.type.precision, f"e-{column.type.scale}"

    def decode(data):
        magnitude = int.from_bytes(data[1:], "little")
        if magnitude >= limit:
            raise _invalid(column)
        return f"{magnitude if data[0] else -magnitude}{exponent}"

    return decode


def _float_decoder(column):
    def decode(data):
        (number,) = struct.unpack("<d" if len(data) == 8 else "<f", data)
        if not math.isfinite(number):
            raise _invalid(column)
        return repr(number)

    return decode


def _moment_decoder(column, sent_scale):
    name = column.type.name
    split = 0 if name == "date" else time_size(sent_scale)
    sent_unit, unit = 10 ** (7 - sent_scale), 10 ** (7 - column.type.scale)

    def decode(data):
        ticks = int.from_bytes(data[:split], "little") * sent_unit
        day = int.from_bytes(data[split:split + 3], "little")
        offset = int.from_bytes(data[split + 3:], "little", signed=True)
        moment = day * DAY + (ticks + unit // 2) // unit * unit
        local_day = (moment + offset * MINUTE) // DAY
        if ticks >= DAY or day > LAST_DAY or abs(offset) > 840 or not 0 <= local_day <= LAST_DAY:
            raise _invalid(column)
        if offset:
            return f"{moment}.{'0' * offset_to_scale(offset)}"
        return str(moment % DAY if name == "time" else moment)

    return decode


def _decoder(column, sent_scale):
    datatype = column.type
    if datatype.family == "integer":
        return lambda data: str(int.from_bytes(data, "little", signed=len(data) > 1))
    if datatype.family == "guid":
        return lambda data: str(uuid.UUID(bytes_le=data))
    if datatype.family == "binary":
        width = 0 if datatype.varying else datatype.size
        return lambda data: "\\\\x" + data.ljust(width, b"\0").hex()
    if datatype.family == "text":
        return _text_decoder(column)
    if datatype.family == "float":
        return _float_decoder(column)
    if datatype.name in ("decimal", "numeric"):
        return _decimal_decoder(column)
    if datatype.name in ("date", *SCALED_MOMENTS):
        return _moment_decoder(column, sent_scale)
    raise unsupported(f"a bulk copy of {datatype.name}")


def _reader(column, sent_scale):
    """Returns a function from the stream and a position to a cell's text and the next position."""
    decode, size = _decoder(column, sent_scale), column.type.size
    if column.type.name in SCALED_MOMENTS:
        size += time_size(sent_scale) - time_size(column.type.scale)
    may_be_shorter = column.type.family == "decimal"

    def read_scalar(stream, at):
        length = stream[at]
        if not length:
            return NULL, at + 1
        if length != size and not (may_be_shorter and length < size):
            raise _wrong_length(column)
        end = at + 1 + length
        return decode(stream[at + 1:end]), end

    def read_string(stream, at):
        length = stream[at] | stream[at + 1] << 8
        if length == 0xFFFF:
            return NULL, at + 2
        if length > size:
            raise _wrong_length(column)
        end = at + 2 + length
        return decode(stream[at + 2:end]), end

    def read_long(stream, at):
        (total,) = unpack_total_length(stream, at)
        at, chunks = at + 8, []
        if total == LONG_NULL:
            return NULL, at
        if total != UNKNOWN_LENGTH:
            raise _ends_early()
        while length := unpack_chunk_length(stream, at)[0]:
            at += 4 + length
            chunks.append(stream[at - length:at])
        return decode(b"".join(chunks)), at + 4

    if size == MAX:
        return read_long
    return read_string if column.type.family in ("text", "binary") else read_scalar


def _ends_early():
    return SqlError(4804, "While reading current row from host, a premature end-of-message was encountered.")


def _read_metadata(stream, columns):
    if struct.unpack_from("<BH", stream) != (COLUMNS, len(columns)):
        raise SqlError(4894, "COLMETADATA must be present when using bcp, and match the INSERT BULK statement.")
    at, readers = 3, []
    for column in columns:
        expected = wire.type_info(column.type)
        sent = stream[at + 6:at + 6 + len(expected)]
        # A time's scale and a string's collation may differ from the column's.
        compared = 1 if column.type.name in SCALED_MOMENTS else 3 if column.type.family == "text" else len(expected)
        same = sent[:compared] == expected[:compared]
        if column.type.family == "decimal":  # FreeTDS has widths of its own
            same = (sent[:1], sent[2:]) == (expected[:1], expected[2:])
        if not same:
            raise SqlError(4816, f"Invalid column type from bcp client for column '{column.name}'.")
        readers.append(_reader(column, sent[1] if column.type.name in SCALED_MOMENTS else 0))
        at += 6 + len(expected)
        at += 1 + 2 * stream[at]
    return readers, at


def read_rows(stream, columns):
    """Returns a line for each row."""
    try:
        readers, at = _read_metadata(stream, columns)
        lines = []
        while at < len(stream) and stream[at] == ROW:
            at, cells = at + 1, []
            for read in readers:
                cell, at = read(stream, at)
                cells.append(cell)
            lines.append("\t".join(cells) + "\n")
    except (IndexError, ValueError, struct.error) as error:
        raise _ends_early() from error
    # FreeTDS sends no closing DONE, and other clients do.
    if at != len(stream) and not (at + 13 == len(stream) and stream[at] == DONE):
        raise _ends_early()
    return lines
