"""TDS packets on a socket, in the clear or under TLS."""

import contextlib
import socket
import ssl
import struct
import time

BATCH, REPLY, ATTENTION, BULK, LOGIN, PRELOGIN = 0x01, 0x04, 0x06, 0x07, 0x10, 0x12
RPC, TRANSACTION_MANAGER = 0x03, 0x0E
CLIENT_PACKETS = (BATCH, RPC, ATTENTION, BULK, TRANSACTION_MANAGER, LOGIN, PRELOGIN)
HEADER = struct.Struct(">BBHHBx")
LAST_PACKET = 1
LIKE_TLS = 0x17  # the first byte of a TLS record, which FreeTDS takes as a reply's type too


class Closed(Exception):
    """The connection is over."""


class Channel:
    def __init__(self, connection, spid):
        self.socket, self.spid = connection, spid
        self.packet_size, self.reply_kind = 4096, REPLY
        self._tls = None
        self._incoming, self._outgoing = ssl.MemoryBIO(), ssl.MemoryBIO()

    def _receive(self, most):
        data = self.socket.recv(most)
        if not data:
            raise Closed
        return data

    def _read_some(self, most):
        while self._tls:
            try:
                data = self._tls.read(most)
            except ssl.SSLWantReadError:
                self._incoming.write(self._receive(1 << 16))
                continue
            if not data:
                raise Closed
            return data
        return self._receive(most)

    def _read(self, size):
        data = b""
        while len(data) < size:
            data += self._read_some(size - len(data))
        return data

    def read_packet(self):
        """Returns the packet's type, its body, and whether it ends its message."""
        kind, status, size, _, _ = HEADER.unpack(self._read(HEADER.size))
        if kind not in CLIENT_PACKETS or not HEADER.size <= size <= self.packet_size:
            raise Closed
        return kind, self._read(size - HEADER.size), bool(status & LAST_PACKET)

    def read_rest(self, packet, bytes_per_second=None):
        """Returns the message that `packet` starts, or None if an attention broke it off."""
        parts, due = [], time.monotonic()
        while True:
            kind, body, last = packet
            if kind == ATTENTION:
                return None
            parts.append(body)
            if bytes_per_second:
                due += len(body) / bytes_per_second
                time.sleep(max(0, due - time.monotonic()))
            if last:
                return b"".join(parts)
            packet = self.read_packet()

    def expect(self, kind):
        packet = self.read_packet()
        if packet[0] != kind:
            raise Closed
        return self.read_rest(packet)

    def send(self, message, kind=None):
        kind, room = kind or self.reply_kind, self.packet_size - HEADER.size
        for number, start in enumerate(range(0, len(message), room), 1):
            body = message[start:start + room]
            packet = HEADER.pack(kind, start + room >= len(message), HEADER.size + len(body), self.spid, number % 256)
            packet += body
            if self._tls:
                self._tls.write(packet)
                packet = self._outgoing.read()
            self.socket.sendall(packet)

    def start_tls(self, context):
        """The handshake travels inside packets; after it, packets travel inside TLS."""
        tls = context.wrap_bio(self._incoming, self._outgoing, server_side=True)
        while not self._tls:
            self._incoming.write(self.expect(PRELOGIN))
            try:
                tls.do_handshake()
            except ssl.SSLWantReadError:
                self.send(self._outgoing.read(), PRELOGIN)
            else:
                self.send(self._outgoing.read(), PRELOGIN)
                self._tls = tls

    def stop_tls(self):
        self._tls = None

    def wait_until_closed(self):
        while True:
            self._receive(1 << 16)

    def cut(self):
        """May be called from another thread."""
        with contextlib.suppress(OSError):
            self.socket.shutdown(socket.SHUT_RDWR)
