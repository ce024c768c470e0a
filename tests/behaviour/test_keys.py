"""Keys and modes (rules K1 to K9)."""

import pytest
from zone import jsonl

MISMATCH = "Primary Keys for table do not match Primary Keys of incoming data"
UPSERTS = pytest.mark.parametrize("upsert", ["", "--upsert update-insert"], ids=["default", "update-insert"])


def required(z):
    return [name for name, _, nullable in z.columns() if not nullable and not name.startswith("_sdc")]


def recorded_key(z):
    return [name for _, name in z.rows("ordinal_position column_name", "_sdc_primary_keys")]


def test_K1_without_a_key_equal_records_are_all_appended(z):
    z.load("t_1.csv", "n\n1\n1\n", inserted=2)
    z.load("t_2.csv", "n\n1\n", inserted=1)
    assert (z.rows(), required(z), recorded_key(z)) == ([(1,)] * 3, [], [])


def test_K2_a_composite_key_is_a_constraint_in_the_given_order(z):
    z.load("t_1.csv", "day,shop,n\n2027-01-01,a,1\n2027-01-01,b,2\n", "--key Shop,DAY")
    z.load("t_2.csv", "day,shop,n\n2027-01-01,a,5\n2027-01-02,a,6\n", "--key day,shop", updated=1, inserted=1)
    assert (required(z), recorded_key(z)) == (["day", "shop"], ["shop", "day"])
    with pytest.raises(Exception, match="(?i)unique|duplicate"):
        z.sql("UPDATE @.t SET shop = 'a'")


@UPSERTS
def test_K2_the_last_record_wins_and_unchanged_rows_are_not_rewritten(z, upsert):
    z.load("t_1.csv", "id,v,n\n1,a,\n2,b,1.5\n3,c,\n4,d,1\n", f"--key id {upsert}")
    drop = "id,v,n\n1,x,\n5,p,\n1,a,\n2,b,1.50\n3,c,0\n4,d,\n5,q,\n"
    z.load("t_2.csv", drop, upsert, unchanged=2, updated=2, inserted=1, superseded=2)
    assert z.rows("id v _sdc_source_file") == [
        (1, "a", "t_1.csv"),
        (2, "b", "t_1.csv"),
        (3, "c", "t_2.csv"),
        (4, "d", "t_2.csv"),
        (5, "q", "t_2.csv"),
    ]


@UPSERTS
def test_K2_case_spaces_and_offsets_are_changes(z, upsert):
    noon = "2027-03-01T12:00:00+00:00"
    before = [("ab", noon), ("ab", noon), ("", noon), ("ab", noon), ("😀", noon), ("ab ", noon)]
    after = [
        ("aB", noon),
        ("ab  ", noon),
        (" ", noon),
        ("ab", "2027-03-01T14:00:00+02:00"),
        ("😁", noon),
        ("ab ", noon),
    ]
    for name, rows, counts in ("t_1.jsonl", before, {}), ("t_2.jsonl", after, {"updated": 5, "unchanged": 1}):
        drop = jsonl(*({"id": i, "s": s, "at": at} for i, (s, at) in enumerate(rows)))
        z.load(name, drop, f"--key id {upsert}", **counts)
    assert z.rows() == [(i, *row) for i, row in enumerate(after)]


@UPSERTS
def test_K2_a_table_of_key_columns_alone(z, upsert):
    z.load("t_1.csv", "a,b\n1,1\n1,1\n", f"--key a,b {upsert}", inserted=1, superseded=1)
    z.load("t_2.csv", "a,b\n1,1\n1,2\n", upsert, inserted=1, unchanged=1)


def test_K2_append_rejects_a_key_that_is_taken(z):
    z.load("t_1.csv", "id,v\n1,a\n", "--key id --mode append")
    z.load("t_2.csv", "id,v\n1,b\n2,c\n2,d\n", "--mode append", inserted=1, rejected=2)
    assert z.rows() == [(1, "a"), (2, "c")]


def test_K2_an_upsert_without_any_key_is_refused(lite):
    assert "key" in lite.load("t.csv", "a\n1\n", "--mode upsert", status="held")["reason"]


@pytest.mark.parametrize("key,deleted", [("", 3), ("--key id", 1)])
def test_K3_overwrite_leaves_just_the_drop(z, key, deleted):
    z.load("t_1.csv", "id,v,w\n1,a,1\n2,b,1\n3,c,1\n", f"--mode overwrite {key}")
    z.load("t_2.csv", "id,v\n2,b\n3,x\n4,y\n", "--mode overwrite", deleted=deleted)
    assert z.rows() == [(2, "b", None), (3, "x", None), (4, "y", None)]


def test_K3_a_snapshot_may_respell_a_key(z):
    z.load("t_1.csv", "k,v\nab,1\n", "--key k --mode overwrite")
    z.load("t_2.csv", "k,v\nAB,1\n", "--mode overwrite", inserted=1, deleted=1)
    assert z.rows() == [("AB", 1)]


@pytest.mark.parametrize("key", ["", "--key id"])
def test_K3_only_allow_empty_and_some_bytes_empty_a_table(z, key):
    z.load("t_1.csv", "id\n1\n2\n", f"--mode overwrite {key}")
    z.load("t_2.csv", "id\n", "--mode overwrite", status="failed")
    z.load("t_3.csv", "", "--mode overwrite --allow-empty", status="failed")
    assert len(z.rows()) == 2
    z.load("t_4.jsonl", "\n", "--mode overwrite --allow-empty", deleted=2, read=0)
    assert (z.rows(), z.types()) == ([], {"id": "INT"})


@pytest.mark.parametrize("table,feed", [("a", "b"), ("a", "a,b"), ("a,b", "b"), ("", "a")])
def test_K4_another_key_holds_the_table_and_names_both(z, table, feed):
    z.load("t_1.csv", "a,b\n1,2\n", table and f"--key {table}")
    reason = z.load("t_2.csv", "a,b\n3,4\n", f"--key {feed}", status="held")["reason"]
    for part in MISMATCH, f"({table.replace(',', ', ') or 'no key'})", f"({feed.replace(',', ', ')})", "reset":
        assert part in reason
    assert z.rows() == [(1, 2)]


@pytest.mark.parametrize("good,bad", [(1, "x"), ("x", 1), ("2027-01-01", "soon"), (1, True)])
def test_K5_keys_of_another_type_are_rejected_and_a_drop_of_them_is_held(z, good, bad):
    z.load("t_1.jsonl", jsonl({"k": good}), "--key k")
    z.load("t_2.jsonl", jsonl({"k": bad}, {"k": good}), unchanged=1, rejected=1)
    reason = z.load("t_3.jsonl", jsonl({"k": bad}, {"k": None, "v": 1}), status="held")["reason"]
    assert "Primary Key type for table does not match incoming data" in reason
    assert z.rows() == [(good,)]


def test_K5_neither_key_nor_replication_key_splits(z):
    drop = jsonl({"k": 1, "rev": 1}, {"k": "b", "rev": 1}, {"k": 3, "rev": "c"})
    z.load("t.jsonl", drop, "--key k --replication-key rev", inserted=1, rejected=2)
    assert z.types() == {"k": "INT", "rev": "INT"}


def test_K6_a_key_may_take_900_bytes_in_all(z):
    fits = [{"n": 1, "a": "x" * 224, "b": "😀" * 112}]
    too_long = [{"n": 2, "a": "x" * 225, "b": "😀" * 112}, {"n": 3, "a": "x" * 451, "b": "y"}]
    z.load("t.jsonl", jsonl(*fits, *too_long, {"n": 4, "a": "x"}), "--key n,a,b", inserted=1, rejected=3)
    assert z.reasons().count("900") == 2


def test_K6_a_varchar_key_counts_one_byte_a_character(z):
    z.sql("CREATE TABLE @.t (a VARCHAR(800) NOT NULL, b VARCHAR(800) NOT NULL, PRIMARY KEY (a, b))")
    z.load("t.csv", f"a,b\n{'x' * 800},{'y' * 100}\n{'x' * 800},{'y' * 101}\n", inserted=1, rejected=1)


@pytest.mark.parametrize("name,drop", [("t_2.csv", "a,v\n1,x\n"), ("t_2.jsonl", jsonl({"a": 1, "v": "x"}))])
def test_K6_a_drop_that_lacks_a_key_column_fails(z, name, drop):
    assert '"b"' in z.load(name, drop, "--key a,b", status="failed")["reason"]
    z.load("t_1.csv", "a,b,v\n1,1,x\n", "--key a,b")
    assert '"b"' in z.load(name, drop, status="failed")["reason"]


def test_K7_recorded_rows_alone_can_drive_an_upsert(z):
    z.load("t_1.csv", "id,v\n1,a\n2,b\n", "--key id --enforce-key=false")
    z.load("t_2.csv", "id,v\n1,c\n1,d\n", updated=1, superseded=1)
    z.sql("UPDATE @.t SET id = 1")
    assert z.rows() == [(1, "b"), (1, "d")]


@pytest.mark.parametrize("feed", ["", "--key a,b"])
@pytest.mark.parametrize(
    "enforced,tampering,status",
    [
        ("true", "UPDATE @._sdc_primary_keys SET column_name = 'v' WHERE column_name = 'b'", "held"),
        ("false", "UPDATE @._sdc_primary_keys SET column_name = 'v' WHERE column_name = 'b'", "held"),
        ("false", "DELETE FROM @._sdc_primary_keys WHERE column_name = 'b'", "held"),
        ("false", "DELETE FROM @._sdc_primary_keys", "held"),
        ("true", "DELETE FROM @._sdc_primary_keys", "loaded"),
    ],
    ids=["altered", "altered-heap", "one-removed-heap", "removed-heap", "removed"],
)
def test_K7_tampered_key_rows_hold_unless_the_constraint_confirms_the_key(z, feed, enforced, tampering, status):
    z.load("t_1.csv", "a,b,v\n1,1,x\n", f"--key a,b --enforce-key={enforced}")
    z.sql(tampering)
    report = z.load("t_2.csv", "a,b,v\n1,1,y\n", feed, status)
    if status == "held":
        assert MISMATCH in report["reason"] and z.rows() == [(1, 1, "x")]
    else:
        assert recorded_key(z) == ["a", "b"] and z.rows() == [(1, 1, "y")]


def test_K7_an_owners_table_without_a_key_takes_the_feeds(z):
    z.sql("CREATE TABLE @.t (id INT NULL, v NVARCHAR(9) NULL)")
    z.sql("INSERT INTO @.t VALUES (1, 'a'), (NULL, 'keyless')")
    z.load("t_1.csv", "id,v\n1,b\n2,c\n", "--key id", updated=1, inserted=1)
    z.load("t_2.csv", "id,v\n2,d\n", updated=1)
    z.load("t_3.csv", "id,v\n2,d\n", "--key v", status="held")
    assert (z.rows(), recorded_key(z)) == ([(None, "keyless"), (1, "b"), (2, "d")], ["id"])


@pytest.mark.parametrize("mode", ["upsert", "append", "overwrite"])
def test_K8_the_first_spelling_in_a_drop_keeps_the_row(tds, mode):
    drop = jsonl({"k": "ab", "v": 1}, {"k": "AB", "v": 2}, {"k": "ab ", "v": 3})
    tds.load("t.jsonl", drop, f"--key k --mode {mode}", inserted=1, rejected=2)
    assert tds.rows() == [("ab", 1)]
    assert tds.reasons().count("key_collation") == 2


def test_K8_the_tables_spelling_comes_before_the_drops(tds):
    tds.load("t_1.csv", "n,k,v\n1,ab,1\n", "--key n,k")
    tds.load("t_2.csv", "n,k,v\n1,AB,2\n1,ab,3\n2,AB,4\n", updated=1, inserted=1, rejected=1)
    assert tds.rows() == [(1, "ab", 3), (2, "AB", 4)]


def test_K8_key_collation_keeps_cases_apart(z):
    z.load("t_1.csv", "k,v\nab,1\nAB,2\n", "--key k --key-collation Latin1_General_100_BIN2", inserted=2)
    z.load("t_2.csv", "k,v\nAB,3\naB,4\n", updated=1, inserted=1)
    assert z.rows() == [("AB", 3), ("aB", 4), ("ab", 1)]


def test_K8_key_match_accepts_the_servers_idea_of_equal(tds):
    tds.load("t_1.csv", "k,v\nab,1\n", "--key k")
    tds.load("t_2.csv", "k,v\nAb,2\nAB,3\n", "--key-match collation", updated=1, superseded=1)
    assert tds.rows() == [("ab", 3)]


def test_K8_one_instant_with_two_offsets_is_never_merged(z):
    if z.is_babelfish:
        pytest.skip("Babelfish groups the two apart, and then its primary key fails the drop")
    drop = "k,v\n2027-01-01T12:00:00Z,1\n2027-01-01T13:00:00+01:00,2\n"
    z.load("t.csv", drop, "--key k", superseded=0, rejected=0 if z.is_sqlite else 1)
    assert z.rows()[0] == ("2027-01-01T12:00:00+00:00", 1)


def test_K8_sqlite_keeps_lookalikes_apart(lite):
    lite.load("t.jsonl", jsonl({"k": "ab"}, {"k": "AB"}, {"k": "ab "}), "--key k", inserted=3)


def test_K9_a_table_dropped_by_hand_is_forgotten_whole(z):
    z.load("t_2027-02-02.jsonl", jsonl({"a": 1, "b": 1}, {"a": 2, "b": "x"}), "--key a --order name")
    z.sql("DROP TABLE @.t")
    z.load("t_2027-01-01.csv", "a,b\nx,y\n", "--key b", inserted=1)
    assert (list(z.types()), recorded_key(z)) == (["a", "b"], ["b"])
    assert z.rows("column_name data_type", "_sdc_columns") == [("a", "NVARCHAR(450)"), ("b", "NVARCHAR(450)")]


def test_K9_every_earlier_drop_loads_again_after_the_table_was_dropped(z):
    for _ in range(2):
        z.load("t_1.csv", "n\n1\n", inserted=1)
        z.load("t_2.csv", "n\n2\n", inserted=1)
        z.sql("DROP TABLE @.t")
