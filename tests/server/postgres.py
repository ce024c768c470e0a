"""A private PostgreSQL cluster, reached through a unix socket, and connections to it."""

import contextlib
import os
import pwd
import shutil
import signal
import subprocess
import tempfile
import threading
import time
from pathlib import Path

import psycopg2

from . import datatypes

LONGEST_SOCKET_FOLDER = 80
SETTINGS = {
    "listen_addresses": "",
    "fsync": "off",
    "synchronous_commit": "off",
    "full_page_writes": "off",
    "max_connections": 200,
    "max_locks_per_transaction": 256,
    "work_mem": "64MB",
    "deadlock_timeout": "200ms",
    "timezone": "UTC",
    "client_min_messages": "error",
    "log_min_messages": "fatal",
    # Fresh tables have no statistics, and a nested loop over two large ones would never end.
    "enable_nestloop": "off",
    "jit": "off",
    "max_parallel_workers_per_gather": 0,
}


def find_programs():
    found = [path for path in Path("/usr/lib/postgresql").glob("*/bin/initdb") if float(path.parts[-3]) >= 15]
    if not found:
        raise RuntimeError("the test server needs PostgreSQL 15 or later: apt-get install postgresql")
    return max(found, key=lambda path: float(path.parts[-3])).parent


class Postgres:
    """Runs in `folder`, or in a temporary folder of its own if PostgreSQL could not use that one."""

    def __init__(self, folder):
        self.folder = Path(folder).resolve()

    def __enter__(self):
        with contextlib.ExitStack() as stack:
            self._start(stack)
            self._stack = stack.pop_all()
        return self

    def __exit__(self, *_):
        self._stack.close()

    def _start(self, stack):
        programs, identity = find_programs(), {}
        if os.geteuid() == 0:
            account = pwd.getpwnam("postgres")
            identity = {"user": account.pw_uid, "group": account.pw_gid, "extra_groups": []}
        self.folder.mkdir(parents=True, exist_ok=True)
        self._home = self.folder / "cluster"
        reachable = subprocess.run(["test", "-x", self.folder], check=False, **identity).returncode == 0
        if reachable and len(bytes(self._home)) <= LONGEST_SOCKET_FOLDER:
            self._home.mkdir(mode=0o700)
        else:
            self._home = Path(tempfile.mkdtemp(prefix="tds-postgres-"))
        stack.callback(shutil.rmtree, self._home, ignore_errors=True)
        if identity:
            os.chown(self._home, identity["user"], identity["group"])
        log = stack.enter_context((self.folder / "postgres.log").open("w"))
        # A bare environment, since the caller's LD_LIBRARY_PATH and PG* variables are not meant for this cluster.
        how = {"cwd": self._home, "env": {"LC_ALL": "C"}, "stdout": log, "stderr": log, **identity}
        initdb = [programs / "initdb", "-D", "data", "-U", "postgres", "-A", "trust", "-E", "UTF8", "--no-sync"]
        if subprocess.run(initdb, check=False, **how).returncode:
            raise self._failure()
        settings = [f"--{name}={value}" for name, value in SETTINGS.items()]
        command = [programs / "postgres", "-D", "data", "-p", "5432", "-k", self._home, *settings]
        process = subprocess.Popen(command, **how)
        stack.callback(process.wait)
        stack.callback(process.send_signal, signal.SIGQUIT)
        with contextlib.closing(self._wait_for(process)) as db:
            for name in ("values.sql", "catalog.sql"):
                db.run(Path(__file__).with_name(name).read_text(encoding="utf-8"))
            db.run("INSERT INTO sys.type_store VALUES " + ", ".join(map(str, datatypes.catalog_rows())))

    def _failure(self):
        return RuntimeError("PostgreSQL did not start:\n" + (self.folder / "postgres.log").read_text())

    def _wait_for(self, process):
        deadline = time.monotonic() + 60
        while process.poll() is None and time.monotonic() < deadline:
            with contextlib.suppress(psycopg2.OperationalError):
                return self.connect()
            time.sleep(0.02)
        raise self._failure()

    def connect(self):
        where = {"host": str(self._home), "port": 5432, "user": "postgres", "dbname": "postgres"}
        return Connection(psycopg2.connect(client_encoding="UTF8", **where))


class Interrupted(Exception):
    """The client sent an attention, or left."""


class Connection:
    def __init__(self, connection):
        connection.autocommit = True  # the session sends its own BEGIN and COMMIT
        self._connection = connection
        self._lock = threading.Lock()
        self._busy = False
        self.interrupted = False

    def control(self, sql):
        """Runs a statement that an interruption must not stop, such as ROLLBACK."""
        cursor = self._connection.cursor()
        cursor.execute(sql)
        return cursor

    @contextlib.contextmanager
    def _interruptible(self):
        with self._lock:
            if self.interrupted:
                raise Interrupted
            self._busy = True
        try:
            yield self._connection.cursor()
        except psycopg2.errors.QueryCanceled as error:
            raise Interrupted from error
        finally:
            with self._lock:
                self._busy = False

    def run(self, sql, parameters=None):
        with self._interruptible() as cursor:
            cursor.execute(sql, parameters)
            return cursor

    def scalar(self, sql, parameters=None):
        row = self.run(sql, parameters).fetchone()
        return row[0] if row else None

    def copy(self, sql, file):
        with self._interruptible() as cursor:
            cursor.copy_expert(sql, file, 1 << 20)

    def interrupt(self):
        """May be called from another thread."""
        with self._lock:
            self.interrupted = True
            if self._busy:
                self._connection.cancel()

    def close(self):
        self._connection.close()
