"""Drives every thread that the program has. `make test-threads` runs this under ThreadSanitizer."""

import signal

from sender import Sender
from zone import wait_until, zstd

ROWS = 40000


def test_workers_share_a_watcher_through_a_reload(zone):
    sender = Sender(zone)
    watcher = zone.watch(f"{sender.flags} --jobs 3 --metrics-file metrics")
    wait_until(lambda: "watching" in watcher.log())
    for send in (sender.send_appends, sender.send_upserts, sender.send_overwrites):
        send()
    watcher.next()
    watcher.process.send_signal(signal.SIGHUP)
    wait_until(lambda: not sender.waiting())
    watcher.stop()
    sender.reconcile()


def test_parsers_and_streams_share_a_large_drop(zone):
    records = "".join(f'{{"id":{n},"k{n // 9000}":"text {n}"}}\n' + "broken\n" * (n % 9999 == 1) for n in range(ROWS))
    zone.load("j.jsonl", records, "--threads 4 --streams 2", inserted=ROWS, rejected=5)
    text = "id,v\n" + "".join(f"{n},{n * 7919}{'x' * (n == ROWS - 1)}\n" for n in range(ROWS))
    zone.load("t.csv.zst", zstd(text), "--threads 4 --key id", inserted=ROWS)
