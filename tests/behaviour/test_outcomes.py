"""Statuses, reject limits and the system tables (rules O1 to O3)."""

import hashlib

import pytest
from zone import jsonl


def with_bad_keys(good, bad):
    return "id,v\n" + "".join(f"{i},x\n" for i in range(good)) + ",x\n" * bad


def test_O1_a_reject_is_recorded_as_it_came_and_the_rest_load(z):
    z.load("t.csv", 'id,v\r\n1,"two\r\nlines"\r\n\r\n, "é" \r\n3,c\r\n', "--key id", inserted=2, rejected=1)
    ((load_id,),) = z.rows("load_id", "_sdc_loads")
    assert z.rows("table_name record load_id source_file source_lineno", "_sdc_rejected") == [
        ("t", ', "é" ', load_id, "t.csv", 5)
    ]
    assert z.rows("id _sdc_load_id _sdc_source_file _sdc_source_lineno") == [
        (1, load_id, "t.csv", 2),
        (3, load_id, "t.csv", 6),
    ]
    assert None not in z.rows("_sdc_sequence _sdc_batched_at")[0] + z.rows("_sdc_rejected_at", "_sdc_rejected")[0]


def test_O1_invalid_bytes_of_a_reject_are_spelt_out(z):
    z.load("t.jsonl", b'{"v":"a"}\n{"v":"\xfe"}\n', inserted=1, rejected=1)
    assert z.rows("record", "_sdc_rejected") == [('{"v":"\\xFE"}',)]


def test_the_ledger_and_the_column_list_describe_a_load(z):
    drop = "Unit Price,id\n2.5,1\n3,1\n4,\n"
    z.load("t.csv", drop, "--key id", rejected=1)
    assert z.rows("table_name source_file sha256 status", "_sdc_loads") == [
        ("t", "t.csv", hashlib.sha256(drop.encode()).hexdigest(), "loaded")
    ]
    assert z.rows("rows_read rows_inserted rows_superseded rows_rejected format_version", "_sdc_loads") == [
        (3, 1, 1, 1, 1)
    ]
    assert z.rows("table_name column_name source_name data_type", "_sdc_columns") == [
        ("t", "id", "id", "INT"),
        ("t", "unit_price", "Unit Price", "DECIMAL(38,6)"),
    ]


@pytest.mark.parametrize("drop", ["", "id,v\n", "id,v\n\n,\n"])
def test_a_drop_without_records_is_empty_and_makes_no_table(z, drop):
    z.load("t.csv", drop, "--key id", status="empty", read=0)
    assert z.columns() == []


def test_O2_a_drop_of_nothing_but_rejects_fails_whatever_the_limit(z):
    z.load("t.csv", with_bad_keys(0, 2), "--key id --max-rejects 100%", status="failed")
    assert z.columns() == []
    assert z.rows("source_lineno", "_sdc_rejected") == [(2,), (3,)]


@pytest.mark.parametrize(
    "good,bad,limit,loads",
    [
        (1, 100, "", True),
        (909, 101, "", True),
        (908, 101, "", False),
        (9, 1, "--max-rejects 0", False),
        (9, 2, "--max-rejects 2", True),
        (9, 3, "--max-rejects 2", False),
        (39, 1, "--max-rejects 2.5%", True),
        (38, 1, "--max-rejects 2.5%", False),
        (101, 101, "--max-rejects 50%", True),
    ],
)
def test_O2_limits_hold_to_the_record(lite, good, bad, limit, loads):
    lite.load("t.csv", with_bad_keys(good, bad), f"--key id {limit}", "loaded" if loads else "failed", rejected=bad)


def test_O2_a_failed_drop_changes_nothing_and_keeps_its_first_thousand_rejects(z):
    z.load("t_1.csv", "id,v\n1,a\n", "--key id")
    z.load("t_2.csv", "id,v,w\n1,b,1\n" + ",x,1\n" * 1200, status="failed")
    assert z.rows() == [(1, "a")]
    assert z.rows("source_lineno", "_sdc_rejected") == [(line,) for line in range(3, 1003)]
    assert "1200" in dict(z.rows("status reason", "_sdc_loads"))["failed"]


def test_O2_an_overwrite_takes_rejects_only_into_an_empty_table_or_within_a_limit(z):
    flags = "--key id --mode overwrite"
    z.load("t_1.csv", with_bad_keys(3, 1), flags, inserted=3, rejected=1)
    z.load("t_2.csv", with_bad_keys(2, 1), flags, status="failed")
    assert len(z.rows()) == 3
    z.load("t_2.csv", with_bad_keys(2, 1), flags + " --max-rejects 1", rejected=1, deleted=1)


def test_O2_rejects_by_constraints_count_too_and_undo_schema_changes(z):
    z.load("t_1.csv", "id,v\n1,a\n", "--key id")
    z.sql("CREATE UNIQUE INDEX one_v ON @.t (v)")
    z.load("t_2.csv", "id,v,w\n2,a,1\n", status="failed")
    assert list(z.types()) == ["id", "v"]
    assert "one_v" in z.reasons()


def test_O3_another_tables_header_fails_unless_forced(z):
    z.load("t_1.csv", "a,b,c\n1,2,3\n")
    assert "--force" in z.load("t_2.csv", "a,x,y\n1,2,3\n", status="failed")["reason"] + z.messages
    z.load("t_3.csv", "4,5,6\n7,8,9\n", status="failed")
    assert z.rows() == [(1, 2, 3)]
    z.load("t_2.csv", "a,x,y\n1,2,3\n", "--force", inserted=1)


@pytest.mark.parametrize(
    "name,drop", [("t_2.csv", "a\n1\n"), ("t_2.csv", "a,b,x,y,w\n1,2,3,4,5\n"), ("t_2.jsonl", jsonl({"x": 1}))]
)
def test_O3_spares_a_narrow_header_a_wide_one_and_json(lite, name, drop):
    lite.load("t_1.csv", "a,b,c\n1,2,3\n")
    lite.load(name, drop, inserted=1)


def test_later_drops_pass_a_failed_one_and_wait_behind_a_held_one(z):
    z.load("t_0.csv", "id\n0\n", "--key id")
    z.put("next/t/1.csv", "other\n1\n")
    z.put("next/t/2.csv", "id\n2\n")
    held = z.put("next/t/3.csv", "id\nthree\n")
    z.put("next/t/4.csv", "id\n4\n")
    z.put("next/u/1.csv", "id\n1\n")
    z.reports("load", z.inbox / "next", exit=1)
    assert (z.rows(), z.rows(table="u")) == ([(0,), (2,)], [(1,)])
    assert ("t/3.csv", "held") in z.rows("source_file status", "_sdc_loads")
    held.unlink()
    z.reports("load", z.inbox / "next", exit=1)
    assert z.rows() == [(0,), (2,), (4,)]
