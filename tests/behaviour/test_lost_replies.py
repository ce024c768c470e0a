"""Whatever becomes of the connection, a drop goes in once."""

import subprocess
import threading

import pytest
from zone import PATIENCE, wait_until

ROWS = 30000
LARGE = "id,v\n" + "".join(f"{number},row {number}\n" for number in range(ROWS))


def strike(zone, text, fault, skip=0):
    """Gives one fault, at a message that starts with `text`. The list that is returned shows whether it has."""
    seen, struck = [], []

    def choose(_, message):
        if message.startswith(text) and not struck:
            seen.append(message)
            if len(seen) > skip:
                struck.append(message)
                return fault() if callable(fault) else fault

    zone.wire.fault = choose
    return struck


@pytest.fixture
def primed(wired):
    wired.load("t_0.csv", "id,v\n-1,first\n", inserted=1)
    return wired


def count(zone, table="t", where="1 = 1"):
    return zone.sql(f"SELECT COUNT(*) FROM @.{table} WHERE {where}")[0][0]


@pytest.mark.parametrize("fault", ["lose-reply", "cut"])
@pytest.mark.parametrize("mode, rows", [("append", 3), ("overwrite", 2)])
def test_a_commit_with_no_answer_is_looked_up_and_reported_truly(primed, fault, mode, rows):
    struck = strike(primed, "COMMIT", fault)
    primed.load("t_1.csv", "id,v\n1,a\n2,b\n", f"--mode {mode}", inserted=2)
    assert struck and count(primed) == rows and count(primed, "_sdc_loads") == 2


def test_a_commit_with_no_answer_and_no_retry_is_a_duplicate_next_time(primed):
    strike(primed, "COMMIT", "lose-reply")
    primed.run("load", primed.put("t_1.csv", "id,v\n1,a\n"), "--retries", "0", exit=4)
    primed.load("t_1.csv", "id,v\n1,a\n", status="duplicate")
    assert count(primed) == 2


@pytest.mark.parametrize("text, fault", [("COMMIT", "lose-reply"), ("IF @@TRANCOUNT", "cut")])
def test_a_failed_drop_is_recorded_once_though_the_connection_goes(primed, text, fault):
    struck = strike(primed, text, fault)
    primed.load("t_1.csv", "id,v\nshort\n", status="failed")
    assert struck and count(primed, "_sdc_rejected") == count(primed, "_sdc_loads", "status = 'failed'") == 1


@pytest.mark.parametrize("flags", ["", "--streams 2"])
def test_a_server_restart_in_mid_copy_starts_the_copy_again(primed, flags):
    struck = strike(primed, "<bulk>", primed.wire.restart)
    primed.load("t_1.csv", LARGE, flags, inserted=ROWS)
    assert struck and count(primed) == ROWS + 1


@pytest.mark.parametrize("fault", ["lose-reply", "cut"])
def test_a_load_in_steps_resumes_after_the_last_that_committed(primed, fault):
    struck = strike(primed, "COMMIT", fault, skip=1)
    primed.load("t_1.csv", "id,v\n" + "".join(f"{number},x\n" for number in range(7)), "--commit-rows 2", inserted=7)
    assert struck and primed.rows("id") == [(number,) for number in range(-1, 7)]


def test_a_backlog_drains_over_a_connection_that_never_lasts(primed):
    primed.wire.fault = lambda number, _: "cut" if number % 70 == 0 else None
    for number in range(1, 13):
        primed.put(f"t_{number}.csv", f"id,v\n{number},x\n")
    primed.drain()
    assert count(primed) == 13


def test_a_copy_that_the_server_counts_short_is_held(primed):
    strike(primed, "<bulk>", "short-count")
    primed.load("t_1.csv", "id,v\n1,a\n2,b\n", status="held")
    assert count(primed) == 1


@pytest.mark.parametrize("number", [1205, 1222, 596, 40197, 40501, 40613, 49918, 10928])
def test_deadlocks_lock_timeouts_and_azures_transient_errors_are_retried(primed, number):
    struck = strike(primed, "COMMIT", number)
    primed.load("t_1.csv", "id,v\n1,a\n", inserted=1)
    assert struck and count(primed) == 2


@pytest.mark.parametrize("number", [9002, 1105, 229])
def test_a_full_log_a_full_disk_and_a_missing_permission_hold_the_drop(primed, number):
    primed.wire.fault = lambda _, text: number if text.startswith(f"INSERT INTO [{primed.schema}].[t]") else None
    primed.put("t_1.csv", "id,v\n1,a\n")
    assert [report["status"] for report in primed.drain(exit=1)] == ["duplicate", "held"]
    primed.wire.fault = None
    assert [report["status"] for report in primed.drain()] == ["loaded"]


@pytest.mark.parametrize("text", ["COMMIT", "<bulk>"])
def test_a_server_that_hangs_is_given_up_on_and_tried_again(primed, text):
    struck = strike(primed, text, "hang")
    primed.load("t_1.csv", "id,v\n1,a\n", "--timeout 1s", inserted=1)
    assert struck and "did not answer in time" in primed.messages and count(primed) == 2


def test_a_server_that_hangs_does_not_keep_a_watcher_from_stopping(primed):
    struck = strike(primed, "COMMIT", "hang")
    (primed.inbox / "t_0.csv").unlink()
    path, watcher = primed.put("t_1.csv", "id,v\n1,a\n"), primed.watch()
    wait_until(lambda: struck)
    watcher.stop()
    assert path.exists() and count(primed) == 1


def test_a_drop_waits_for_a_loader_that_may_still_be_committing(primed):
    """The first loader is killed with its COMMIT on the way."""
    arrived, release = threading.Event(), threading.Event()
    strike(primed, "COMMIT", lambda: arrived.set() or release.wait(PATIENCE) and None)
    path = primed.put("t_1.csv", "id,v\n1,a\n")
    with subprocess.Popen(primed.command("load", path), env=primed.environment) as first:
        assert arrived.wait(PATIENCE)
        first.kill()
    primed.load("t_1.csv", "id,v\n1,a\n", "--lock-timeout 0.1s --retries 0", status="held")
    release.set()
    primed.run("load", path)
    assert count(primed) == 2
