"""PRELOGIN, the choice of encryption, and LOGIN7."""

import struct
from dataclasses import dataclass

from . import channel as packets
from .text import from_utf16

VERSION, ENCRYPTION, INSTANCE, THREAD, MARS, LAST_OPTION = 0, 1, 2, 3, 4, 0xFF
LOGIN_ONLY, ENCRYPT_ALL, NO_ENCRYPTION = 0, 1, 2
ODBC_FLAG = 0x02
UNSCRAMBLE = bytes((byte ^ 0xA5) << 4 & 0xF0 | (byte ^ 0xA5) >> 4 for byte in range(256))


@dataclass
class Login:
    user: str
    password: str
    database: str
    packet_size: int
    odbc: bool
    server: str
    integrated: bytes  # the first token of a domain or Kerberos login


def _wanted_encryption(message):
    for at in range(0, len(message), 5):
        if message[at] == LAST_OPTION:
            break
        if message[at] == ENCRYPTION:
            return message[struct.unpack_from(">H", message, at + 1)[0]]
    return NO_ENCRYPTION


def _prelogin_reply(encryption):
    # Without the MARS option, FreeTDS 1.5 falls back to TDS 7.1.
    options = {VERSION: b"\x10\0\x03\xe8\0\0", ENCRYPTION: bytes([encryption]), INSTANCE: b"\0", THREAD: b"",
               MARS: b"\0"}
    index, values = b"", b""
    for option, value in options.items():
        index += struct.pack(">BHH", option, 5 * len(options) + 1 + len(values), len(value))
        values += value
    return index + bytes([LAST_OPTION]) + values


def _parse_login(message):
    def field(at):
        start, characters = struct.unpack_from("<HH", message, at)
        return message[start:start + 2 * characters]

    token_start, token_size = struct.unpack_from("<HH", message, 78)
    return Login(
        user=from_utf16(field(40)),
        password=from_utf16(field(44).translate(UNSCRAMBLE)),
        database=from_utf16(field(68)),
        packet_size=min(max(struct.unpack_from("<I", message, 8)[0] or 4096, 512), 32767),
        odbc=bool(message[25] & ODBC_FLAG),
        server=from_utf16(field(52)),
        integrated=message[token_start:token_start + token_size],
    )


def read_login(channel, context, login_only):
    """`context` is None on a server that has no TLS."""
    wanted = _wanted_encryption(channel.expect(packets.PRELOGIN))
    if not context or wanted == NO_ENCRYPTION:
        encryption = NO_ENCRYPTION
    else:
        encryption = LOGIN_ONLY if login_only or wanted == LOGIN_ONLY else ENCRYPT_ALL
    channel.send(_prelogin_reply(encryption))
    if encryption != NO_ENCRYPTION:
        channel.start_tls(context)
    login = _parse_login(channel.expect(packets.LOGIN))
    if encryption == LOGIN_ONLY:
        channel.stop_tls()
    return login
