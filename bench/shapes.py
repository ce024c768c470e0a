"""Seeded benchmark tables, each written as CSV and JSONL."""

import csv
import json
import random
import subprocess
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from datetime import datetime, timedelta
from pathlib import Path

Record = dict[str, object]
LATIN = [
    "amber",
    "basin",
    "cedar",
    "dune",
    "ember",
    "flint",
    "garnet",
    "heath",
    "iris",
    "jetty",
    "kelp",
    "larch",
    "marsh",
    "nickel",
    "oak",
    "plume",
]
MIXED = LATIN + ["Malmö", "Łódź", "大阪", "Αθήνα", "दिल्ली", "🚚"]
EPOCH = datetime.fromisoformat("2021-01-01")


def words(draw: random.Random, fewest: int, most: int) -> str:
    return " ".join(draw.choices(MIXED, k=draw.randint(fewest, most)))


def some_time(draw: random.Random) -> datetime:
    return EPOCH + timedelta(seconds=draw.getrandbits(27))


def order(draw: random.Random, number: int) -> Record:
    count, cents, placed = draw.randint(1, 30), draw.randint(50, 80_000), some_time(draw)
    remark = words(draw, 2, 9) + (', "fragile"' if draw.random() < 0.15 else "")
    return {
        "id": number,
        "buyer": draw.getrandbits(20),
        "state": draw.choice(("open", "packed", "delivered", "void")),
        "article": f"ART-{draw.getrandbits(24):06X}",
        "count": count,
        "price": cents / 100,
        "amount": cents * count / 100,
        "settled": draw.random() < 0.6,
        "placed_at": f"{placed.isoformat()}Z",
        "due": str(placed.date()),
        "contact": f"{draw.choice(LATIN)}{draw.getrandbits(16)}@example.org",
        "remark": remark if draw.random() < 0.7 else None,
    }


def readings(draw: random.Random, number: int) -> Record:
    record: Record = {"id": number}
    for sensor in range(199):
        value = draw.getrandbits(17)
        record[f"s{sensor}"] = None if value % 3 == 0 else value / 1000 if sensor % 2 else value
    return record


def article(draw: random.Random, number: int) -> Record:
    paragraphs = [words(draw, 3, 16).replace(" ", ", ") for _ in range(draw.randint(1, 12))]
    return {"id": number, "heading": words(draw, 4, 6), "text": "\n".join(paragraphs)}


def event(draw: random.Random, number: int) -> Record:
    seen = some_time(draw) + timedelta(microseconds=draw.randint(1, 999_999))
    record: Record = {"id": number, "seen_at": f"{seen.isoformat()}-05:00"}
    record.update((f"{name}_ref", draw.getrandbits(40)) for name in draw.sample(LATIN, draw.randint(1, 6)))
    record["detail"] = {"labels": draw.sample(LATIN, 3), "weight": draw.getrandbits(10) / 10}
    return record


@dataclass(frozen=True)
class Shape:
    make: Callable[[random.Random, int], Record]
    rows: int
    fussy: bool = False  # every CSV field quoted, with CRLF; JSON with spaces and \u escapes

    def records(self, rows: int) -> Iterator[Record]:
        draw = random.Random(7)
        return (self.make(draw, number) for number in range(1, rows + 1))


SHAPES = {
    "orders": Shape(order, 1_000_000),
    "wide": Shape(readings, 100_000),
    "prose": Shape(article, 300_000),
    "events": Shape(event, 1_000_000),
    "quoted": Shape(order, 1_000_000, fussy=True),
}


def write(shape: Shape, stem: Path) -> None:
    header = list(dict.fromkeys(name for record in shape.records(500) for name in record))
    with (
        open(f"{stem}.csv", "w", encoding="utf-8", newline="") as table,
        open(f"{stem}.jsonl", "w", encoding="utf-8") as lines,
    ):
        writer = csv.writer(table, quoting=csv.QUOTE_ALL) if shape.fussy else csv.writer(table, lineterminator="\n")
        encoder = json.JSONEncoder(ensure_ascii=shape.fussy, separators=None if shape.fussy else (",", ":"))
        writer.writerow(header)
        for record in shape.records(shape.rows):
            values = map(record.get, header)
            writer.writerow(json.dumps(value) if isinstance(value, (bool, dict)) else value for value in values)
            print(encoder.encode(record), file=lines)


def prepare(folder: Path, name: str) -> None:
    """Writes the shape's files, plain and compressed, unless they are there."""
    folder.mkdir(parents=True, exist_ok=True)
    if (folder / f"{name}.jsonl.gz").exists():
        return
    print(f"Writing the {name} files to {folder}", flush=True)
    write(SHAPES[name], folder / name)
    for tool in ("zstd", "gzip"):
        subprocess.run([tool, "-qkf", f"{name}.csv", f"{name}.jsonl"], cwd=folder, check=True)
