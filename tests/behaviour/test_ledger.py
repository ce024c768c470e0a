"""Which drops are in already (rules L1 to L3)."""

import gzip
import os

from zone import zstd


def test_L1_a_file_is_known_by_its_bytes_not_its_time(z):
    z.load("t.csv", "id,v\n1,a\n", "--key id")
    path = z.inbox / "t.csv"
    before = path.stat()
    path.write_text("id,v\n1,b\n")
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert z.reports("load", path)[0]["updated"] == 1
    path.unlink()
    z.load("t.csv", "id,v\n1,b\n", status="duplicate")


def test_L1_an_upsert_duplicates_only_the_latest_load_under_its_path(z):
    z.load("t_1.csv", "id,v\n1,a\n", "--key id")
    z.load("t_1.csv", "id,v\n1,b\n", updated=1)
    z.load("t_1.csv", "id,v\n1,a\n", updated=1)
    z.load("t_2.csv", "id,v\n1,a\n", unchanged=1)
    z.load("t_3.csv", "id,v\n1,c\n", updated=1)
    z.load("t_1.csv", "id,v\n1,a\n", status="duplicate")


def test_L1_an_append_duplicates_any_earlier_content_however_compressed(z):
    z.load("t_1.csv.zst", zstd("n\n1\n"))
    z.load("t_2.csv", "n\n2\n")
    z.load("t_3.csv.gz", gzip.compress(b"n\n1\n"), status="duplicate")
    z.load("t_4.csv", "n\n1\n", status="duplicate")
    z.load("u.csv", "n\n1\n", inserted=1)
    assert z.rows() == [(1,), (2,)]


def test_L1_a_snapshot_that_lands_again_duplicates_only_the_latest(z):
    statuses = []
    for name, value in ("a", 1), ("b", 2), ("a", 1), ("c", 1):
        z.put(f"t/{name}.csv", f"n\n{value}\n")
        statuses += [report["status"] for report in z.drain("--mode overwrite")]
    assert (statuses, z.rows()) == (["loaded", "loaded", "loaded", "duplicate"], [(1,)])


def test_L1_only_loaded_drops_count(z):
    z.load("t.csv", "n\n1\n", "--key id", status="failed")
    z.load("t.csv", "n\n1\n", inserted=1)
    z.load("t.csv", 'n\n"cut', status="failed")
    z.load("t.csv", "n\n1\n", status="duplicate")


def test_L2_a_growing_file_replaces_its_own_rows_and_rejects(z):
    z.load("t_other.csv", "n,v\n0,z\n", "--table t")
    log = "n,v\n1,a\n1,2,3\n"
    z.load("t.csv", log, inserted=1, rejected=1)
    z.load("t.csv", log + "2,b\n", inserted=2, rejected=1, deleted=1)
    z.load("t.csv", zstd(log + "2,b\n3,c\n"), inserted=3, rejected=1, deleted=2)
    assert z.rows() == [(0, "z"), (1, "a"), (2, "b"), (3, "c")]
    assert len(z.rows("record", "_sdc_rejected")) == 1


def test_L2_a_growing_file_does_not_clash_with_its_own_keys(z):
    z.load("t.csv", "id,v\n1,a\n", "--key id --mode append")
    z.sql("CREATE UNIQUE INDEX one_v ON @.t (v)")
    z.load("t.csv", "id,v\n1,a\n2,b\n", "--mode append", inserted=2, deleted=1)


def test_L2_another_file_under_the_same_name_is_simply_appended(z):
    z.load("t.csv", "n\n1\n")
    z.load("t.csv", "n\n2\n1\n", inserted=2, deleted=0)


def test_L2_rows_that_cannot_be_told_apart_fail_the_drop(z):
    z.sql("CREATE TABLE @.t (n INT NULL)")
    z.load("t.csv", "n\n1\n")
    z.load("t.csv", "n\n1\n2\n", status="failed")
    assert z.rows() == [(1,)]


def test_L2_rows_of_a_load_that_was_no_append_are_not_replaced(z):
    z.load("t_0.csv", "id,v\n1,a\n", "--key id")
    z.load("t.csv", "id,v\n1,a\n2,b\n", unchanged=1)
    z.load("t.csv", "id,v\n1,a\n2,b\n3,c\n", "--mode append", exit=3)
    assert z.rows() == [(1, "a"), (2, "b"), (3, "c")]


def test_L3_another_database_goes_on_with_new_drops_and_replay_brings_history(lite):
    lite.put("t_1.csv", "n\n1\n")
    lite.drain()
    lite.db.close()
    for path in lite.folder.glob("test.db*"):
        path.unlink()
    lite.db = lite.connect()
    lite.put("t_2.csv", "n\n2\n")
    lite.drain()
    assert lite.rows() == [(2,)]
    lite.run("replay", lite.inbox, "--from", "archive")
    assert lite.rows() == [(1,), (2,)]
