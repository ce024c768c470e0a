"""Small files and the watcher, on any destination."""

import itertools
import os
import statistics
import subprocess
import time
from collections.abc import Callable
from pathlib import Path

from local import write_small_files
from measure import Bench, Cost, compare, heading, row, run

Destination = Callable[[], list[str]]  # the flags for a new, empty one
FILES, LOADED_SINGLY, SETTLE, IDLE_SECONDS = 10_000, 20, 0.1, 5


def small_files(bench: Bench, name: str, destination: Destination) -> None:
    heading(f"{FILES:,} small files into {name}", "Mode", "One load", f"A load each (from {LOADED_SINGLY})", "Ratio")
    folder = write_small_files(bench.scratch.with_name(f"small-{name}"), FILES)
    for mode, flags in (("append", ["--mode", "append"]), ("upsert", ["--key", "id"])):
        together = run(bench.program, "load", folder, *destination(), *flags)
        single = [*destination(), *flags]
        paths = [folder / f"small/small_{number}.csv" for number in range(LOADED_SINGLY)]
        apart = sum((run(bench.program, "load", path, *single) for path in paths), Cost())
        compare(mode, together.wall, apart.wall * FILES / LOADED_SINGLY)


def cpu_seconds(pid: int) -> float:
    return sum(int(path.read_text().split()[0]) for path in Path(f"/proc/{pid}/task").glob("*/schedstat")) / 1e9


def watcher(bench: Bench, name: str, destination: Destination) -> None:
    heading(f"The watcher, into {name}", "What", "Measured")
    flags = destination()
    inbox = bench.scratch.with_name(f"inbox-{name}")
    inbox.mkdir()
    command = [
        str(bench.program),
        "watch",
        str(inbox),
        "--json",
        "--quiet",
        "--key",
        "id",
        "--settle",
        str(SETTLE),
        *flags,
    ]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as process:
        assert process.stdout
        delays = []
        for number in range(60):
            (inbox / ".upload").write_text("id,v\n" + "".join(f"{number + line},x{number}\n" for line in range(10)))
            landed = time.perf_counter()
            os.rename(inbox / ".upload", inbox / f"t_{number}.csv")
            assert b'"loaded"' in process.stdout.readline()
            delays.append((time.perf_counter() - landed - SETTLE) * 1000)
        warm = sorted(itertools.islice(delays, 10, None))
        row(
            "whole to reported, past the settle time",
            f"median {statistics.median(warm):.0f} ms, slowest {warm[-1]:.0f} ms",
        )
        time.sleep(1)
        before = cpu_seconds(process.pid)
        time.sleep(IDLE_SECONDS)
        row(f"CPU while idle for {IDLE_SECONDS} s", f"{(cpu_seconds(process.pid) - before) * 1000:.1f} ms")
        process.terminate()
