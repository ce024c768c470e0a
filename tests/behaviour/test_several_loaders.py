"""Loaders that share a folder, or only a database, load each drop once and in order."""

from concurrent.futures import ThreadPoolExecutor

import pytest
from zone import wait_until


def send(zone, name, content):
    zone.put(".draft", content).rename(zone.inbox / name)


def wait_for_empty_inbox(zone):
    wait_until(lambda: not list(zone.inbox.glob("*.csv")), "an empty inbox")


def loads(zone, status="loaded"):
    return [
        name for (name,) in zone.sql(f"SELECT source_file FROM @._sdc_loads WHERE status = '{status}' ORDER BY load_id")
    ]


@pytest.mark.parametrize("flags, kept", [("--mode append", range(8)), ("--key id", [7]), ("--mode overwrite", [7])])
def test_watchers_on_one_folder_load_each_drop_once_and_in_order(z, flags, kept):
    watchers = [z.watch(flags) for _ in range(3)]
    wait_until(lambda: all("watching" in watcher.log() for watcher in watchers))
    names = [f"t_{number}.csv" for number in range(8)]
    for number, name in enumerate(names):
        send(z, name, f"id,v\n1,{number}\n")
    wait_for_empty_inbox(z)
    for watcher in watchers:
        watcher.stop()
    assert loads(z) == names and z.rows("v") == [(number,) for number in kept]
    assert sorted(path.name for path in (z.inbox / ".dropload/archive").iterdir()) == names


def test_a_survivor_takes_over_the_drop_of_a_watcher_that_dies_holding_the_lock(z):
    doomed = z.watch("--filter 'sh -c \"touch started; while [ ! -e ended ]; do sleep 0.05; done\"'")
    send(z, "t_1.csv", "v\n1\n")
    try:
        wait_until((z.folder / "started").exists)
        survivor = z.watch("--lock-timeout 0.1s")
        wait_until(lambda: "trying again" in survivor.log(), "the survivor to meet the lock")
        doomed.process.kill()
    finally:
        (z.folder / "ended").touch()
    send(z, "t_2.csv", "v\n2\n")
    wait_for_empty_inbox(z)
    assert loads(z) == ["t_1.csv", "t_2.csv"] and z.rows() == [(1,), (2,)]


@pytest.mark.parametrize("rows, flags", [(3, []), (9000, []), (9, ["--commit-rows", "2"])])
def test_loaders_that_share_only_the_database_load_a_drop_once(z, rows, flags):
    def load(host):
        path = z.folder / host / "t.csv"
        path.parent.mkdir()
        path.write_text("id,v\n" + "".join(f"{number},{'x' * 30}\n" for number in range(rows)))
        return z.reports("load", "t.csv", "--retries", "20", *flags, cwd=path.parent)[0]["status"]

    with ThreadPoolExecutor() as hosts:
        assert sorted(hosts.map(load, "abc")) == ["duplicate", "duplicate", "loaded"]
    assert z.rows("id") == [(number,) for number in range(rows)]


def test_a_failed_drop_that_was_left_in_the_inbox_is_recorded_once(z):
    z.put("t.csv", "a,b\nshort\n")
    for _ in range(2):
        assert [report["status"] for report in z.drain("--after-load keep", exit=1)] == ["failed"]
    assert loads(z, "failed") == ["t.csv"] and z.sql("SELECT record FROM @._sdc_rejected") == [("short",)]
