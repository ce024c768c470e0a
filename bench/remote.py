"""Whole loads into the server that DROPLOAD_TEST_URL names, beside freebcp with hand-written SQL."""

import csv
import os
import shlex
import uuid
from pathlib import Path
from urllib.parse import urlsplit

import pytds  # type: ignore[import]
from measure import Bench, Cost, compare, heading, run, timed
from shapes import prepare

TEXT, MONEY = "NVARCHAR(450)", "DECIMAL(38,6)"
TYPES = ["INT", "INT", TEXT, TEXT, "INT", MONEY, MONEY, "BIT", "DATETIME2(3)", "DATE", TEXT, TEXT]
NAMES = [f"c{number}" for number in range(len(TYPES))]
COLUMNS = ", ".join(f"{name} {kind} {'NULL' if name != 'c0' else 'NOT NULL'}" for name, kind in zip(NAMES, TYPES))


class Server:
    def __init__(self, url: str) -> None:
        self.url, self.parts, self.password = url, urlsplit(url), os.environ["DROPLOAD_PASSWORD"]
        self.database, self.port = self.parts.path[1:], self.parts.port or 1433
        self.connection = pytds.connect(
            self.parts.hostname, self.database, self.parts.username, self.password, port=self.port, autocommit=True
        )
        self.schemas: list[str] = []

    def sql(self, text: str) -> list[tuple[object, ...]]:
        cursor = self.connection.cursor()
        cursor.execute(text)
        return list(cursor.fetchall()) if cursor.description else []

    def new_schema(self) -> str:
        self.schemas.append("bench_" + uuid.uuid4().hex[:8])
        self.sql(f"CREATE SCHEMA {self.schemas[-1]}")
        return self.schemas[-1]

    def destination(self) -> list[str]:
        return [
            "--to",
            self.url,
            "--schema",
            self.new_schema(),
            *shlex.split(os.environ.get("DROPLOAD_TEST_FLAGS", "")),
        ]

    def tidy(self) -> None:
        while self.schemas:
            schema = self.schemas.pop()
            for (table,) in self.sql(f"SELECT name FROM sys.tables WHERE schema_id = SCHEMA_ID('{schema}')"):
                self.sql(f"DROP TABLE {schema}.{table}")
            self.sql(f"DROP SCHEMA {schema}")

    def freebcp(self, packed: Path, table: str) -> Cost:
        plain = packed.with_suffix("")
        options = packed.with_name("freebcp.conf")
        options.write_text(
            f"[server]\nhost = {self.parts.hostname}\nport = {self.port}\ntds version = 7.4\nclient charset = UTF-8\n"
            f"encryption = {'off' if '--tls off' in os.environ.get('DROPLOAD_TEST_FLAGS', '') else 'require'}\n"
        )
        self.sql(f"CREATE TABLE {table} ({COLUMNS})")
        login = ["-I", options, "-S", "server", "-D", self.database, "-U", self.parts.username, "-P", self.password]
        cost = run("zstd", "-dqf", packed) + run(
            "freebcp", table, "in", plain, "-c", "-b", "2000000", "-A", "16383", *login
        )
        if self.sql(f"SELECT COUNT(*) FROM {table}") != [(1_000_000,)]:
            raise SystemExit("freebcp did not copy every row")
        return cost


def write_snapshots(bench: Bench, changed_every: int) -> tuple[Path, Path]:
    """The orders for dropload, and respelt for freebcp, which reads no quotes, no true and no T in a timestamp."""
    ours, theirs = (bench.scratch.with_name(f"orders_{changed_every}.{ending}") for ending in ("csv", "tsv"))
    with (
        open(bench.data / "orders.csv", newline="") as source,
        open(ours, "w", newline="") as table,
        open(theirs, "w") as tabs,
    ):
        writer = csv.writer(table, lineterminator="\n")
        for number, record in enumerate(csv.reader(source)):
            if number and changed_every and number % changed_every == 0:
                record[2] = "changed"
            writer.writerow(record)
            if number:
                record[7:9] = str(int(record[7] == "true")), record[8].replace("T", " ").rstrip("Z")
                print(*record, sep="\t", file=tabs)
    run("zstd", "-qf", "--rm", ours, theirs)
    return Path(f"{ours}.zst"), Path(f"{theirs}.zst")


def load(bench: Bench, server: Server) -> None:
    prepare(bench.data, "orders")
    first, later = write_snapshots(bench, 0), write_snapshots(bench, 100)
    flags: list[str] = []

    def our_first_load() -> Cost:
        server.tidy()
        flags[:] = [*server.destination(), "--key", "id"]
        return run(bench.program, "load", first[0], *flags)

    def their_first_load() -> Cost:
        schema = server.new_schema()
        statements = (
            f"CREATE TABLE {schema}.t ({COLUMNS}, PRIMARY KEY (c0)); INSERT INTO {schema}.t SELECT * FROM {schema}.s"
        )
        return server.freebcp(first[1], f"{schema}.s") + timed(lambda: server.sql(statements))

    def their_snapshot() -> Cost:
        schema = server.schemas[-1]
        assignments = ", ".join(f"{name} = s.{name}" for name in NAMES[1:])
        statements = (
            f"UPDATE t SET {assignments} FROM {schema}.t AS t JOIN {schema}.s2 AS s ON s.c0 = t.c0;"
            f" INSERT INTO {schema}.t SELECT s.* FROM {schema}.s2 AS s"
            f" WHERE NOT EXISTS (SELECT 1 FROM {schema}.t AS t WHERE t.c0 = s.c0)"
        )
        return server.freebcp(later[1], f"{schema}.s2") + timed(lambda: server.sql(statements))

    ours, theirs, our_later, their_later = bench.side_by_side(
        our_first_load, their_first_load, lambda: run(bench.program, "load", later[0], *flags), their_snapshot
    )
    heading("A million orders into the server", "What", "dropload", "zstd -d, freebcp and SQL", "Ratio")
    compare("client CPU", ours.cpu, theirs.cpu)
    compare("first load", ours.wall, theirs.wall)
    compare("snapshot, 1% changed", our_later.wall, their_later.wall)
