"""`stage` writes Microsoft's native bcp format. The reader here knows only the .fmt file and that format."""

import json
import random
import struct
from datetime import date, datetime, timedelta, timezone
from decimal import Decimal

import pytest
from zone import jsonl, zstd


def little(raw):
    return int.from_bytes(raw, "little")


def read_timestamp(raw):
    return datetime.fromordinal(1) + timedelta(days=little(raw[5:8]), microseconds=little(raw[:5]) // 10)


def read_offset_timestamp(raw):
    zone = timezone(timedelta(minutes=struct.unpack("<h", raw[8:])[0]))
    return read_timestamp(raw).replace(tzinfo=timezone.utc).astimezone(zone).isoformat()


READERS = {
    "SQLBIT": lambda raw: bool(raw[0]),
    "SQLINT": lambda raw: struct.unpack("<i", raw)[0],
    "SQLBIGINT": lambda raw: struct.unpack("<q", raw)[0],
    "SQLFLT8": lambda raw: struct.unpack("<d", raw)[0],
    "SQLDECIMAL": lambda raw: Decimal(f"{'' if raw[2] else '-'}{little(raw[3:])}e-{raw[1]}"),
    "SQLNCHAR": lambda raw: raw.decode("utf-16-le"),
    "SQLDATE": lambda raw: str(date.fromordinal(little(raw) + 1)),
    "SQLDATETIME2": lambda raw: read_timestamp(raw).isoformat(),
    "SQLDATETIMEOFFSET": read_offset_timestamp,
}


def read_staged(folder):
    _, count, *lines = (folder / "t.fmt").read_text().splitlines()
    fields = [line.split() for line in lines]
    assert len(fields) == int(count)
    data, at, rows = (folder / "t.dat").read_bytes(), 0, []
    while at < len(data):
        rows.append({})
        for _, kind, prefix, longest, _, _, name, _ in fields:
            size = int.from_bytes(data[at : at + int(prefix)], "little", signed=True)
            at += int(prefix) + max(size, 0)
            assert size <= int(longest) or longest == "0"
            rows[-1][name] = None if size == -1 else READERS[kind](data[at - size : at])
    return rows


def stage(zone, name, content, *flags, exit=0):
    zone.run("stage", zone.put(name, content), "--out", zone.folder / "out", *flags, exit=exit)
    return zone.folder / "out"


def test_every_type_is_written_in_the_native_format(lite):
    record = {"i": -5, "big": 2**40, "d": -1.5, "f": 1.25e-30, "b": True, "s": "é😀 ", "e": "", "long": "x" * 4001}
    record |= {"da": "2027-01-02", "ts": "2027-01-02T03:04:05.000006", "tz": "2027-01-01T00:04:05+05:30"}
    out = stage(lite, "t.jsonl.zst", zstd(jsonl(record, {"i": 1})))
    assert read_staged(out) == [record, dict.fromkeys(record) | {"i": 1}]


def test_the_create_table_matches_and_names_the_format_version(tds):
    out = stage(tds, "t.csv", "ID,Full Name\n1,Ann\n", "--key", "id")
    sql = (out / "t.sql").read_text()
    assert sql.startswith("-- dropload staging format 1\n")
    tds.sql(sql)
    assert tds.columns() == [("id", "INT", False), ("full_name", "NVARCHAR(450)", True)]


def test_rejects_are_written_beside_the_rows_and_go_with_them(lite):
    out = stage(lite, "t.csv", "a,b\n1,x\n2\n", exit=3)
    (reject,) = map(json.loads, (out / "t.rejects.jsonl").read_text().splitlines())
    assert (reject["source_lineno"], reject["record"]) == (3, "2")
    stage(lite, "t.csv", "a,b\n1,x\n")
    assert sorted(path.name for path in out.iterdir()) == ["t.dat", "t.fmt", "t.sql"]


def test_a_failed_staging_leaves_no_file(lite):
    assert (
        list(stage(lite, "t.csv.zst", zstd("n\n" + "".join(f"{n}\n" for n in range(300_000)))[:-5], exit=1).iterdir())
        == []
    )


def test_staging_files_are_private(lite):
    assert {path.stat().st_mode & 0o777 for path in stage(lite, "t.csv", "a\n1\n").iterdir()} == {0o600}


@pytest.mark.parametrize("threads", [1, 2, 8])
@pytest.mark.parametrize("kind", ["csv", "jsonl"])
def test_rows_keep_their_order_and_values_across_chunks_and_a_late_change_of_type(lite, threads, kind):
    draw = random.Random(1)
    records = [
        {"id": n, "n": n, "s": "".join(draw.choices('ab ,"\n\r東😀', k=draw.randint(1, 60)))} for n in range(25_000)
    ]
    records[-1]["n"] = 0.5
    quoted = ('{},{},"{}"\r\n'.format(record["id"], record["n"], record["s"].replace('"', '""')) for record in records)
    content = jsonl(*records) if kind == "jsonl" else "id,n,s\r\n" + "".join(quoted)
    assert read_staged(stage(lite, f"t.{kind}", content, "--threads", threads)) == records
