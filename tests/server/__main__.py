"""Serves until SIGTERM or Ctrl-C, after printing the variables that point a test run at it."""

import os
import shlex
import signal
import tempfile
from pathlib import Path

from . import Certificates, Postgres, TdsServer


def main():
    stops, wakeup = os.pipe()
    os.set_blocking(wakeup, False)
    signal.set_wakeup_fd(wakeup)
    for number in (signal.SIGTERM, signal.SIGINT):
        signal.signal(number, lambda *_: None)
    with tempfile.TemporaryDirectory(prefix="tds-server-") as folder:
        certificates = Certificates(Path(folder, "tls"))
        with Postgres(Path(folder, "postgres")) as postgres, TdsServer(postgres, certificates) as server:
            variables = {
                "DROPLOAD_TEST_URL": server.url,
                "DROPLOAD_PASSWORD": server.password,
                "DROPLOAD_TEST_FLAGS": shlex.join(["--ca-file", str(certificates.ca_file)]),
            }
            print("export", *(f"{name}={shlex.quote(value)}" for name, value in variables.items()), flush=True)
            os.read(stops, 1)


if __name__ == "__main__":
    main()
