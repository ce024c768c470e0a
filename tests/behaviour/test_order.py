"""Replication keys, sequences, deletes and late files (rules R1 to R5)."""

import os

import pytest
from zone import jsonl

REVISED = "--key id --replication-key rev"
GONE = "2027-05-01T00:00:00+00:00"


def test_R1_only_the_first_load_takes_a_null_replication_key(z):
    z.load("t_1.csv", "id,rev,v\n1,,a\n2,,b\n", REVISED, inserted=2)
    z.load("t_2.csv", "id,rev,v\n1,-7,c\n2,,d\n3,,e\n", REVISED, updated=1, rejected=2)
    z.load("t_3.csv", "id,v\n1,f\n", REVISED, status="failed")
    assert z.rows("id v") == [(1, "c"), (2, "b")]


def test_R1_overwrite_ignores_the_replication_key(z):
    z.load("t_1.csv", "id,rev\n1,9\n", REVISED + " --mode overwrite")
    z.load("t_2.csv", "id,rev\n1,8\n1,2\n2,\n", REVISED + " --mode overwrite", superseded=1)
    assert z.rows() == [(1, 2), (2, None)]


@pytest.mark.parametrize(
    "low,high",
    [
        ("9", "10"),
        ("-10.5", "-9.25"),
        ("9.5", "12345678901234567890.123456"),
        ("2027-01-01", "2027-01-01 00:00:00.001"),
        ("2027-01-01T12:00:00+05:00", "2027-01-01T08:00:00Z"),
        ("2027-01-01T08:00:00Z", "2027-01-01T08:00:00.5Z"),
        ("r10", "r9"),
    ],
)
def test_R2_the_higher_replication_key_wins_and_the_later_of_equals(z, low, high):
    z.load("t_1.csv", f"id,rev,v\n1,{high},a\n1,{low},b\n1,,c\n2,{low},d\n3,{high},e\n", REVISED, superseded=2)
    drop = f"id,rev,v\n1,{low},f\n2,{high},g\n3,{high},h\n3,{high},i\n4,{low},j\n"
    z.load("t_2.csv", drop, REVISED, superseded=2, updated=2, inserted=1)
    assert z.rows("id v") == [(1, "a"), (2, "g"), (3, "i"), (4, "j")]


def test_R2_timestamps_that_an_owner_stored_are_compared_as_times(z):
    z.sql("CREATE TABLE @.t (id INT NOT NULL PRIMARY KEY, rev DATETIME NULL, v INT NULL)")
    z.sql("INSERT INTO @.t VALUES (1, '2027-01-01 10:00:00', 1)")
    z.load("t.csv", "id,rev,v\n1,2027-01-01 09:00:00,2\n", REVISED, superseded=1)


def test_R3_by_default_the_sequence_rises_with_each_load(z):
    for name, key in ("t_9.csv", 1), ("t_3.csv", 2), ("t_5.csv", 3):
        z.load(name, f"id\n{key}\n", "--key id")
    first, second, third = (sequence for _, sequence in z.rows("id _sdc_sequence"))
    assert first < second < third


@pytest.mark.parametrize("names", [("t_2", "t_10", "t_11"), ("t_2026-12-31", "t_20270101", "t_2027-01-02")])
def test_R3_waiting_drops_go_by_their_names(lite, names):
    for age, name in enumerate(names):
        os.utime(lite.put(f"{name}.csv", f"id,v\n1,{name}\n"), (1_700_000_000 - age,) * 2)
    assert [report["file"] for report in lite.drain("--key id")] == [f"{name}.csv" for name in names]
    assert lite.rows() == [(1, names[-1])]


def test_R3_a_row_that_a_newer_file_confirmed_outranks_a_late_one(z):
    flags = "--key id --order name"
    z.load("t_1.csv", "id,v\n1,a\n2,a\n", flags)
    z.load("t_10.csv", "id,v\n1,a\n", flags, unchanged=1)
    z.load("t_2.csv", "id,v\n1,b\n2,b\n3,b\n", flags, superseded=1, updated=1, inserted=1)
    z.load("t_10.csv", "id,v\n1,corrected\n", flags, updated=1)
    assert z.rows("id v _sdc_sequence") == [(1, "corrected", 10), (2, "b", 2), (3, "b", 2)]


def test_R3_a_row_that_a_newer_snapshot_confirmed_outranks_a_late_upsert(z):
    z.load("t_1.csv", "id,v\n1,a\n", "--key id --order name")
    z.load("t_3.csv", "id,v\n1,a\n", "--order name --mode overwrite", unchanged=1)
    z.load("t_2.csv", "id,v\n1,b\n", "--order name", superseded=1)


def test_R3_a_repeated_snapshot_still_makes_a_late_one_stale(z):
    flags = "--mode overwrite --order name"
    z.put("t_1.csv", "v\na\n")
    z.drain(flags)
    z.put("t_3.csv", "v\na\n")
    z.drain(flags)
    z.load("t_2.csv", "v\nb\n", flags, status="stale")
    assert z.rows() == [("a",)]


@pytest.mark.parametrize("first,second", [("name", "arrival"), ("arrival", "name")])
def test_R3_changing_the_order_holds_the_table(z, first, second):
    z.load("t_1.csv", "id\n1\n", f"--key id --order {first}")
    assert "order" in z.load("t_2.csv", "id\n2\n", f"--order {second}", status="held")["reason"]


def test_R3_order_by_name_needs_a_date_or_a_number(lite):
    assert "order" in lite.load("t.csv", "id\n1\n", "--key id --order name", status="failed")["reason"]


def test_R4_a_bare_soft_delete_changes_no_other_value(z):
    z.load("t_1.jsonl", jsonl({"id": 1, "v": "a" * 5000}, {"id": 2, "v": 7}, {"id": 3, "v": "c"}), "--key id")
    drop = jsonl(
        *({"id": key, "_sdc_deleted_at": GONE} for key in (1, 2, 4)), {"id": 3, "v": "last", "_sdc_deleted_at": GONE}
    )
    z.load("t_2.jsonl", drop, updated=3, inserted=1, deleted=0)
    assert z.rows("id v v__int _sdc_deleted_at") == [
        (1, "a" * 5000, None, GONE),
        (2, None, 7, GONE),
        (3, "last", None, GONE),
        (4, None, None, GONE),
    ]
    z.load("t_3.jsonl", jsonl({"id": 1, "v": "back"}), updated=1)
    assert z.rows("id v _sdc_deleted_at")[0] == (1, "back", None)


def test_R4_a_bare_soft_delete_keeps_the_values_of_the_record_before_it(z):
    z.load("t_1.csv", "id,v\n1,a\n", "--key id")
    z.load("t_2.csv", f"id,v,_sdc_deleted_at\n1,b,\n1,,{GONE}\n2,c,\n2,,{GONE}\n", superseded=2)
    assert z.rows("id v _sdc_deleted_at") == [(1, "b", GONE), (2, "c", GONE)]


def test_R4_a_bare_soft_delete_keeps_the_newest_values(z):
    z.load("t_1.csv", "id,rev,v\n1,5,stored\n", REVISED)
    drop = f"1,4,old,\n1,6,,{GONE}\n2,3,newest,\n2,2,old,\n2,4,,{GONE}\n3,4,,{GONE}\n3,1,behind,\n"
    z.load("t_2.csv", "id,rev,v,_sdc_deleted_at\n" + drop, REVISED)
    assert z.rows() == [(1, 6, "stored"), (2, 4, "newest"), (3, 4, "behind")]


def test_R4_a_bare_soft_delete_takes_nothing_from_a_rejected_record(z):
    z.sql("CREATE TABLE @.t (id INT NOT NULL PRIMARY KEY, n INT NOT NULL CHECK (n > 0), _sdc_deleted_at DATE NULL)")
    z.load("t_1.csv", "id,n\n1,1\n")
    drop = "id,n,_sdc_deleted_at\n1,-1,\n1,,2027-05-01\n2,2,\n2,,2027-05-01\n3,,2027-05-01\n"
    z.load("t_2.csv", drop, updated=1, inserted=1, superseded=1, rejected=2)
    assert z.rows("id n _sdc_deleted_at") == [(1, 1, "2027-05-01"), (2, 2, "2027-05-01")]


def test_R4_a_hard_delete_removes_the_row_if_it_is_the_winner(z):
    flags = REVISED + " --deletes hard"
    z.load("t_1.csv", f"id,rev,_sdc_deleted_at\n1,5,\n2,5,\n3,5,\n4,5,{GONE}\n", flags, inserted=3)
    drop = f"id,rev,_sdc_deleted_at\n1,6,{GONE}\n2,4,{GONE}\n3,6,{GONE}\n3,7,\n9,1,{GONE}\n"
    z.load("t_2.csv", drop, flags, deleted=1, updated=3, superseded=2)
    assert z.rows() == [(2, 5), (3, 7)]


def test_R4_a_hard_delete_takes_any_mark_but_a_blank_or_false_one(z):
    marks = [GONE, 1800000000, "yesterday", "", " ", False, None]
    z.load("t_1.jsonl", jsonl(*({"id": key} for key in range(len(marks)))), "--key id")
    drop = jsonl(*({"id": key, "_sdc_deleted_at": mark} for key, mark in enumerate(marks)))
    z.load("t_2.jsonl", drop, "--deletes hard", deleted=3, unchanged=4)
    z.load("t_3.csv", 'id,_sdc_deleted_at\n"3","just now"\n"4",""\n', "--deletes hard", deleted=1, unchanged=1)
    assert [name for name, _, _ in z.columns() if "deleted" in name] == []


@pytest.mark.parametrize("deletes,rows", [("hard", [(2, "b")]), ("soft", [(1, "a"), (2, "b")])])
def test_R4_deletions_need_not_fill_required_columns(z, deletes, rows):
    z.sql("CREATE TABLE @.t (id INT NOT NULL PRIMARY KEY, v NVARCHAR(9) NOT NULL, _sdc_deleted_at DATE NULL)")
    z.load("t_1.csv", "id,v\n1,a\n2,b\n")
    drop = "id,_sdc_deleted_at\n1,2027-05-01\n7,2027-05-01\n"
    z.load("t_2.csv", drop, f"--deletes {deletes}", rejected=int(deletes == "soft"))
    assert z.rows("id v") == rows


@pytest.mark.parametrize(
    "flags,status,value",
    [
        ("", "failed", "new"),
        ("--mode overwrite", "failed", "new"),
        ("--mode overwrite --replication-key rev", "failed", "new"),
        ("--replication-key rev --deletes hard", "failed", "new"),
        ("--order name --deletes hard", "failed", "new"),
        ("--replication-key rev", "loaded", "new"),
        ("--order name", "loaded", "new"),
        ("--force", "loaded", "old"),
    ],
)
def test_R5_an_old_file_loads_only_where_each_row_is_protected(z, flags, status, value):
    z.load("t_2027-03-02.csv", "id,rev,v\n1,2,new\n", f"--key id {flags}")
    report = z.load("t_20270301.csv", "id,rev,v\n1,1,old\n", flags, status)
    assert z.rows("v") == [(value,)]
    assert status == "loaded" or ("order" in report["reason"] and "--force" in report["reason"])


def test_R5_the_newest_date_is_remembered_past_undated_and_forced_files(lite):
    lite.load("t_2027-03-05.csv", "id\n1\n", "--key id")
    lite.load("t_2027-03-01.csv", "id\n2\n", "--force")
    lite.load("t.csv", "id\n3\n")
    lite.load("t_2027-03-04.csv", "id\n4\n", status="failed")


def test_R5_an_old_file_may_be_appended(lite):
    lite.load("t_2027-03-05.csv", "n\n1\n")
    lite.load("t_2027-03-01.csv", "n\n2\n", inserted=1)


def test_R5_a_drop_replayed_after_later_ones_is_old(z):
    z.put("t/a.csv", "id,v\n1,old\n,bad\n")
    z.drain("--key id --max-rejects 0", exit=1)
    z.put("t/b.csv", "id,v\n1,new\n")
    z.drain("--key id")
    (report,) = z.reports("replay", z.inbox, "--key", "id", exit=1)
    assert "--force" in report["reason"] and z.rows() == [(1, "new")]
