"""The gain from `streams` and `jobs`, on the project's test server behind a limit on each connection's rate."""

import itertools
import os
import shlex
import socket
import subprocess
import sys
import threading
import time
from contextlib import suppress
from pathlib import Path
from urllib.parse import urlsplit

from measure import Bench, compare, heading, run
from shapes import prepare

BYTES_PER_SECOND, ROWS, WAYS = 1 << 20, 60_000, 4


def pump(source: socket.socket, target: socket.socket, seconds_per_byte: float) -> None:
    with suppress(OSError):
        while data := source.recv(1 << 14):
            target.sendall(data)
            time.sleep(len(data) * seconds_per_byte)
        target.shutdown(socket.SHUT_WR)


def relay(listener: socket.socket, port: int) -> None:
    with suppress(OSError):
        while True:
            client, server = listener.accept()[0], socket.create_connection(("127.0.0.1", port))
            for way in ((client, server, 1 / BYTES_PER_SECOND), (server, client, 0)):
                way[1].setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                threading.Thread(target=pump, args=way, daemon=True).start()


def write_tables(bench: Bench) -> tuple[Path, Path]:
    prepare(bench.data, "orders")
    with open(bench.data / "orders.csv") as source:
        header, *records = itertools.islice(source, ROWS + 1)
    whole, split = bench.clean() / "orders.csv", bench.scratch / "tables"
    whole.write_text(header + "".join(records))
    split.mkdir()
    for way, name in enumerate("abcd"[:WAYS]):
        (split / f"{name}.csv").write_text(header + "".join(records[way::WAYS]))
    return whole, split


def connections(bench: Bench) -> None:
    whole, split = write_tables(bench)
    tests = Path(__file__).parent.parent / "tests"
    with subprocess.Popen(
        [sys.executable, "-B", "-m", "server"], cwd=tests, stdout=subprocess.PIPE, text=True
    ) as server:
        try:
            assert server.stdout
            given = dict(word.split("=", 1) for word in shlex.split(server.stdout.readline())[1:])
            port = urlsplit(given["DROPLOAD_TEST_URL"]).port or 0
            listener = socket.create_server(("127.0.0.1", 0))
            threading.Thread(target=relay, args=(listener, port), daemon=True).start()
            url = given["DROPLOAD_TEST_URL"].replace(f":{port}/", f":{listener.getsockname()[1]}/")
            password = bench.scratch / "password"
            password.write_text(given["DROPLOAD_PASSWORD"])
            flags = ["--to", url, "--password-file", password, *shlex.split(given["DROPLOAD_TEST_FLAGS"])]
            heading(f"{ROWS:,} orders at 1 MiB/s a connection", "Setting", f"{WAYS}", "1", "Ratio")
            for setting, path in (("streams", whole), ("jobs", split)):
                many, one = (
                    run(
                        bench.program, "load", path, *flags, f"--{setting}", ways, "--schema", f"s{os.urandom(4).hex()}"
                    )
                    for ways in (WAYS, 1)
                )
                compare(setting, many.wall, one.wall)
        finally:
            server.terminate()
