"""Real senders, with no network: whatever happens to an upload, its rows go in once."""

import contextlib
import gzip
import os
import random
import signal
import subprocess

import pytest
from arrivals import archived, files_in, statuses
from zone import wait_until

SFTP = ["sftp", "-q", "-D", "/usr/lib/openssh/sftp-server", "-b", "-"]
SLOW_SFTP = [*SFTP, "-l", "400", "-B", "4096", "-R", "1"]
RECORDS = 10000
NOISE = random.Random(1)
CONTENT = ("id,v\n" + "".join(f"{n},x{NOISE.getrandbits(160):040x}\n" for n in range(RECORDS))).encode()


def source(zone, name="t.csv"):
    (zone.folder / name).write_bytes(gzip.compress(CONTENT) if name.endswith(".gz") else CONTENT)
    return name


def send(zone, command, script=""):
    subprocess.run(command, input=script, text=True, cwd=zone.folder, check=True, stdout=subprocess.DEVNULL)


@contextlib.contextmanager
def upload_under_way(zone, command, script="", ended_by=signal.SIGKILL):
    """Gives the sender once some bytes have arrived, and ends it and its server afterwards."""
    options = {"stdin": subprocess.PIPE, "stdout": subprocess.DEVNULL, "text": True, "start_new_session": True}
    with subprocess.Popen(command, cwd=zone.folder, **options) as sender:
        try:
            sender.stdin.write(script)
            sender.stdin.close()
            wait_until(lambda: any(path.is_file() and path.stat().st_size for path in zone.inbox.iterdir()))
            yield sender
        finally:
            os.killpg(sender.pid, ended_by)


def assert_loaded_once(zone):
    assert zone.sql("SELECT COUNT(*), COUNT(DISTINCT id) FROM @.t") == [(RECORDS, RECORDS)]
    assert files_in(zone.inbox) == []


@pytest.mark.parametrize(
    "command, script",
    [
        (SFTP, "put t.csv inbox/t.csv"),
        (SFTP, "put -p t.csv inbox/t.csv"),
        (SFTP, "put t.csv inbox/t.csv.filepart\nrename inbox/t.csv.filepart inbox/t.csv"),
        (SFTP, "put t.csv inbox/.in.t.csv\nrename -l inbox/.in.t.csv inbox/t.csv"),
        (SFTP, "put t.csv elsewhere\nrename -l elsewhere inbox/t.csv"),
        (SFTP, "mkdir t\nrename t.csv t/t.csv\nput -r t inbox"),
        (["rsync", "-a", "t.csv", "inbox/"], ""),
        (["rsync", "-a", "--delay-updates", "t.csv", "inbox/"], ""),
        (["rsync", "--inplace", "t.csv", "inbox/"], ""),
    ],
    ids=["put", "put -p", "rename", "link", "link from outside", "put -r", "rsync", "delay-updates", "inplace"],
)
def test_each_way_of_delivering_loads_once(lite, command, script):
    source(lite)
    watcher = lite.watch("--poll 1h --settle 0.3")
    wait_until(lambda: "watching" in watcher.log())
    send(lite, command, script)
    assert watcher.next()["inserted"] == RECORDS
    watcher.stop()
    assert_loaded_once(lite)


def test_a_killed_compressed_upload_waits_and_loads_when_it_is_resumed(z):
    name = source(z, "t.csv.gz")
    watcher = z.watch()
    with upload_under_way(z, SLOW_SFTP, f"put {name} inbox/"):
        pass
    wait_until(lambda: "waiting for the rest" in watcher.log())
    send(z, SFTP, f"reput {name} inbox/{name}")
    assert statuses([watcher.next()]) == [(name, "loaded")]
    assert_loaded_once(z)


def test_a_killed_plain_upload_does_no_harm_when_it_is_sent_again(lite):
    with upload_under_way(lite, SLOW_SFTP, f"put {source(lite)} inbox/"):
        pass
    lite.drain()
    send(lite, SFTP, "put t.csv inbox/")
    wait_until(lite.drain)
    assert_loaded_once(lite)


def test_a_stalled_upload_is_left_alone_until_its_session_ends_even_after_a_retry(lite):
    with upload_under_way(lite, SLOW_SFTP, f"put {source(lite)} inbox/") as sender:
        os.killpg(sender.pid, signal.SIGSTOP)
        assert lite.drain("--stall-timeout 0") == []
        send(lite, SFTP, "put t.csv inbox/")
        assert lite.drain() == []
    assert statuses(wait_until(lite.drain)) == [("t.csv", "loaded")]
    assert_loaded_once(lite)


@pytest.mark.parametrize("flag", ["--partial", "--partial-dir=.rsync-partial"])
def test_what_an_interrupted_rsync_leaves_is_not_loaded(lite, flag):
    command = ["rsync", "-a", flag, source(lite), "inbox/"]
    os.truncate(lite.folder / "t.csv", 100 << 20)
    with upload_under_way(lite, [*command, "--bwlimit=2000"], ended_by=signal.SIGTERM):
        pass
    wait_until(lambda: any(lite.inbox.rglob("t.csv")), "rsync to keep its stump")
    assert lite.drain() == []
    source(lite)
    send(lite, command)
    assert statuses(lite.drain()) == [("t.csv", "loaded")]
    assert_loaded_once(lite)
    assert archived(lite) == ["t.csv"]


def test_an_rsync_mirror_keeps_its_files_and_loads_only_the_new_ones(lite):
    (lite.folder / "out").mkdir()
    watcher = lite.watch("--after-load keep")
    for number in range(3):
        (lite.folder / f"out/t_{number}.csv").write_text(f"n\n{number}\n")
        send(lite, ["rsync", "-a", "--delete", "out/", "inbox/"])
        assert statuses([watcher.next()]) == [(f"t_{number}.csv", "loaded")]
    assert lite.rows() == [(0,), (1,), (2,)]
