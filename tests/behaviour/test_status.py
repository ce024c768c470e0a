"""`status`: what a person who is paged sees, and what a monitor gets."""

from pathlib import Path

from zone import wait_until

GOOD = "id,v\n1,a\n"
CUT = 'id,v\n1,"never closed'


def tables(z, *args, exit=0):
    return {line["table"]: line for line in z.reports("status", *args, exit=exit) if "table" in line}


def drops(z, *args, exit=0):
    return [(drop["file"], drop["status"]) for drop in tables(z, *args, exit=exit)["t"]["drops"]]


def configure(z, text):
    (z.folder / "feeds.ini").write_text(text)
    z.environment["DROPLOAD_CONFIG"] = str(z.folder / "feeds.ini")


def test_a_table_shows_its_mode_key_last_load_and_highest_replication_key(z):
    z.load("t_1.csv", "id,rev\n1,9\n2,10\n", "--key id --replication-key rev")
    table = tables(z)["t"]
    assert [table[name] for name in ("mode", "key", "last_file", "highest_replication_key", "overdue", "drops")] == [
        "upsert", "id", "t_1.csv", "10", False, [],
    ]  # fmt: skip
    assert "t: upsert, key (id)\n  last load: t_1.csv" in z.run("status")


def test_status_of_an_unused_destination_changes_nothing(z):
    assert "nothing has been loaded" in z.run("status", z.inbox)
    assert not z.columns("_sdc_loads")
    assert not list(z.inbox.iterdir())


def test_a_failed_drop_shows_its_reason_place_and_cure_until_it_is_deleted(z):
    z.put("t.csv", CUT)
    z.drain(exit=1)
    (drop,) = tables(z, z.inbox, exit=1)["t"]["drops"]
    assert (drop["status"], Path(drop["kept_at"]).read_text()) == ("failed", CUT)
    assert "quote" in drop["reason"]
    assert "dropload replay" in z.run("status", z.inbox, exit=1)
    assert drops(z, exit=1) == [("t.csv", "failed")]
    Path(drop["kept_at"]).unlink()
    assert drops(z, z.inbox) == []


def test_a_later_drop_of_the_same_name_does_not_hide_a_failed_one(lite):
    lite.put("t.csv", CUT)
    lite.drain(exit=1)
    lite.put("t.csv", GOOD)
    lite.drain()
    assert drops(lite, lite.inbox, exit=1) == [("t.csv", "failed")]
    assert "quote" in lite.messages


def test_a_held_drop_shows_why_and_what_waits_behind_it(z):
    z.load("t_1.csv", GOOD, "--key id")
    (z.inbox / "t_1.csv").unlink()
    held = z.put("t_2.csv", GOOD)
    z.put("t_3.csv", GOOD)
    z.drain("--key v", exit=1)
    assert drops(z, z.inbox, exit=1) == [("t_2.csv", "held"), ("t_3.csv", "waiting")]
    assert "Primary Keys for table do not match" in z.messages
    held.unlink()
    assert drops(z, z.inbox) == [("t_3.csv", "waiting")]


def test_a_drop_that_waits_past_the_stall_timeout_needs_a_person(lite):
    lite.put("t.csv", GOOD)
    assert drops(lite, lite.inbox, "--complete", "marker") == [("t.csv", "waiting")]
    assert ".done" in lite.messages
    assert "dropload watch" in lite.run("status", lite.inbox, "--settle", "0", "--stall-timeout", "1ms", exit=1)


def test_files_that_are_kept_show_only_if_they_are_not_in(lite):
    lite.put("t_1.csv", GOOD)
    lite.put("t_2.csv", CUT)
    lite.drain("--after-load keep", exit=1)
    assert drops(lite, lite.inbox, "--after-load", "keep", "--settle", "0", exit=1) == [("t_2.csv", "failed")]


def test_partial_uploads_and_files_of_no_feed_are_listed(lite):
    configure(lite, "[feed t]\nmatch = t*\n")
    lite.put("t.csv.filepart", GOOD)
    lite.put("other.csv", GOOD)
    text = lite.run("status", lite.inbox)
    assert "t.csv.filepart: a hidden file, or an upload that has not finished" in text
    assert "other.csv: it matches no feed" in text


def test_a_feed_is_overdue_until_it_loads_whatever_its_section_is_called(lite):
    configure(lite, "[feed sales]\nmatch = t*\nexpect_every = 1d\n")
    assert tables(lite, exit=1)["sales"]["overdue"]
    lite.load("t.csv", GOOD)
    assert {name: table["overdue"] for name, table in tables(lite).items()} == {"t": False}
    assert "overdue" in lite.run("status", "--expect-every", "1ms", exit=1)


def test_status_works_beside_a_running_watcher(z):
    watcher = z.watch()
    z.put("t.csv", GOOD)
    watcher.next()
    wait_until(lambda: not (z.inbox / "t.csv").exists())
    assert drops(z, z.inbox) == []


def test_status_and_reset_reach_every_schema_of_the_config(tds):
    other = tds.schema + "b"
    configure(tds, f"schema = {tds.schema}\n[feed one]\nmatch = t*\n[feed two]\nmatch = u*\nschema = {other}\n")
    tds.flags = tds.server.flags
    tds.load("t.csv", GOOD)
    tds.load("u.csv", GOOD)
    assert set(tables(tds)) == {f"{tds.schema}.t", f"{other}.u"}
    tds.run("reset", "u", "--yes")
    assert set(tables(tds)) == {f"{tds.schema}.t"}
