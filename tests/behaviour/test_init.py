"""`init`: the config that it writes loads the samples that it was made from."""

import re

import pytest
from zone import jsonl, zstd


def loads_with_its_config(z, exit=0):
    z.run("init", z.inbox, "--out", "made.ini")
    return {r["file"]: r["table"] for r in z.reports("load", z.inbox, "--config", "made.ini", exit=exit)}


def test_every_sample_goes_to_its_own_table(lite):
    samples = {
        "orders_2027-01-01.csv": "orders",
        "orders 2027-01-02.csv": "orders",
        "orders_returns.csv": "orders_returns",
        "Stock Levels/a.csv": "stock_levels",
        "a,b (new).csv": "a_b__new_",
        "größe.csv": "größe",
    }
    for number, name in enumerate(samples):
        lite.put(name, f"id\n{number}\n")
    assert loads_with_its_config(lite) == samples


@pytest.mark.parametrize("name", ["2027-01-02_orders.csv", "orders-part-1.csv", "orders_v2_20270102T0304.csv", "7.csv"])
def test_a_sample_matches_its_feed_wherever_its_numbers_stand(lite, name):
    lite.put(name, "id\n1\n")
    assert len(loads_with_its_config(lite)) == 1


@pytest.mark.parametrize(
    "name, content, key_line",
    [
        ("orders.csv.zst", zstd("note,order_id\na,1\nb,2\n"), "key = order_id"),
        ("users.jsonl", jsonl({"id": 1}, {"id": 2}), "key = id"),
        ("orders.csv", "customer_id,v\n1,a\n2,a\n", "#key = customer_id"),
        ("orders.csv", "id,v\n1,a\n", "#key = id"),
        ("orders.csv", "id,v\n1,a\n1,a\n", "#key = COLUMN, COLUMN"),
        ("orders.csv", "id,v\n1,a\n,a\n", "#key = COLUMN, COLUMN"),
    ],
    ids=["named for the table", "id", "unique by chance", "one record", "repeated", "missing"],
)
def test_a_key_is_set_only_where_its_name_and_values_both_say_so(lite, name, content, key_line):
    lite.put(name, content)
    assert re.findall(r"^#?key = .*", lite.run("init", lite.inbox), re.MULTILINE) == [key_line]


def test_an_empty_or_unreadable_sample_still_gets_a_feed(lite):
    lite.put("empty.csv", "")
    lite.put("header.csv", "id\n")
    lite.put("cut.csv", 'id\n"1')
    assert set(loads_with_its_config(lite, exit=1).values()) == {"empty", "header", "cut"}
    assert "could not be read" in (lite.folder / "made.ini").read_text()


def test_init_keeps_its_flags_and_ignores_the_config_in_force(lite):
    (lite.folder / "old.ini").write_text("[feed other]\nmatch = other*\n")
    lite.environment["DROPLOAD_CONFIG"] = "old.ini"
    lite.put("t.csv", "id,v\n1,é\n".encode("cp1252"))
    lite.run("init", lite.inbox, "--out", "made.ini", "--encoding", "windows-1252")
    lite.run("load", lite.inbox, "--config", "made.ini")
    assert lite.rows() == [(1, "é")]


def test_init_needs_a_sample_and_replaces_no_file(lite):
    lite.run("init", lite.inbox, exit=2)
    sample = lite.put("t.csv", "id\n1\n")
    lite.run("init", lite.inbox, "--out", sample, exit=2)
    assert sample.read_text() == "id\n1\n"
