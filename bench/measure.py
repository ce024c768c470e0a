"""Runs commands, and reports what they cost."""

import os
import shutil
import subprocess
import tempfile
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Cost:
    wall: float = 0
    cpu: float = 0

    def __add__(self, other: "Cost") -> "Cost":
        return Cost(self.wall + other.wall, self.cpu + other.cpu)


@dataclass(frozen=True)
class Bench:
    program: Path
    data: Path
    scratch: Path
    rounds: int

    def clean(self) -> Path:
        shutil.rmtree(self.scratch, ignore_errors=True)
        self.scratch.mkdir()
        return self.scratch

    def side_by_side(self, *contenders: Callable[[], Cost]) -> list[Cost]:
        """Each contender's best wall and CPU time, over rounds in which they take turns."""
        costs = [[contender() for contender in contenders] for _ in range(self.rounds)]
        return [Cost(min(cost.wall for cost in own), min(cost.cpu for cost in own)) for own in zip(*costs)]


def run(*command: object) -> Cost:
    with tempfile.TemporaryFile() as said:
        started = time.perf_counter()
        process = subprocess.Popen([str(word) for word in command], stdout=said, stderr=said)
        _, status, usage = os.wait4(process.pid, 0)
        cost = Cost(time.perf_counter() - started, usage.ru_utime + usage.ru_stime)
        process.returncode = os.waitstatus_to_exitcode(status)
        if process.returncode:
            said.seek(0)
            raise SystemExit(f"{command[0]} exited with {process.returncode}: {said.read()[-2000:].decode()}")
    return cost


def timed(action: Callable[[], object]) -> Cost:
    started = time.perf_counter()
    action()
    return Cost(time.perf_counter() - started)


def heading(title: str, *columns: str) -> None:
    print(f"\n{title}\n")
    row(*columns)
    row(*["---"] * len(columns))


def row(*cells: str) -> None:
    print("| " + " | ".join(cells) + " |", flush=True)


def compare(name: str, ours: float, theirs: float, more: Sequence[str] = ()) -> float:
    row(name, f"{ours:.3f} s", f"{theirs:.3f} s", f"{theirs / ours:.2f}x", *more)
    return theirs / ours
