"""Random sequences of drops leave the table that a small model of the rules predicts."""

import copy
import json
import os
import random
from decimal import Decimal

import pytest
from zone import FATES, jsonl

SEEDS = range(int(os.environ.get("DROPLOAD_TEST_SEEDS", "12")))
DROPS = 9
LADDERS = {
    "number": ["INT", "BIGINT", "DECIMAL(38,6)", "DECIMAL(38,18)"],
    "text": ["NVARCHAR(450)", "NVARCHAR(MAX)"],
    "truth": ["BIT"],
}
SUFFIXES = {"INT": "int", "BIG": "int", "DEC": "de", "NVA": "st", "BIT": "bo"}
# Each value with its kind, and its step on that kind's ladder.
VALUES = [
    *((value, "number", 0) for value in (2, 3, -4)),
    (2**40, "number", 1),
    (2.5, "number", 2),
    (0.1234567, "number", 3),
    *((value, "text", 0) for value in ("x", "X", "x ", "é")),
    ("y" * 451, "text", 1),
    *((value, "truth", 0) for value in (True, False)),
]


def typed(value):
    return "" if value is None else value if isinstance(value, str) else json.dumps(value)


def describe(value):
    return next(((kind, step) for known, kind, step in VALUES if known == value), ("number", 0))


class Refused(Exception):
    pass


class Table:
    def __init__(self, keyed, by_name, revised):
        self.keyed, self.by_name, self.revised = keyed, by_name, revised
        self.columns = {}  # for each field and kind, the field's own kind first: [name, step]
        self.rows = []  # each with its sequence
        self.newest = 0
        self.contents = set()

    def kind_for_csv(self, field, value, values):
        have = self.columns.get(field, {})
        kind = describe(value)[0]
        if next(iter(have), None) == "text" or (kind not in have and "text" in have):
            return "text"
        homeless = {describe(other)[0] for other in values} - set(have)
        return kind if kind in have or len(homeless) == 1 else "text"

    def shape(self, records, is_csv):
        """Makes and grows columns, and gives each record as a row."""
        rows = [{} for _ in records]
        for field in dict.fromkeys(field for record in records for field in record):
            filled = [(row, record[field]) for row, record in zip(rows, records) if record.get(field) is not None]
            values = [value for _, value in filled]
            kinds = [self.kind_for_csv(field, value, values) if is_csv else describe(value)[0] for value in values]
            for kind in dict.fromkeys(kinds):
                step = max((describe(value)[1] for value in values if describe(value)[0] == kind), default=0)
                have = self.columns.setdefault(field, {})
                name = f"{field}__{SUFFIXES[LADDERS[kind][step][:3]]}" if have else field
                column = have.setdefault(kind, [name, step])
                column[1] = max(column[1], step)
            for (row, value), kind in zip(filled, kinds):
                row[self.columns[field][kind][0]] = typed(value) if kind == "text" else Decimal(str(value + 0))
        return rows

    def admit(self, day, mode, content, header):
        if day < self.newest and mode == "overwrite":
            raise Refused("stale" if self.by_name else "failed")
        if day < self.newest and mode == "upsert" and not (self.by_name or self.revised):
            raise Refused("failed")
        if mode == "append" and content in self.contents:
            raise Refused("duplicate")
        shared = len(set(header) & set(self.columns))
        if len(self.columns) > 2 * shared and len(header) > 2 * shared:
            raise Refused("failed")

    def write(self, rows, day, mode, counts):
        def rank(row, sequence):
            return row.get("rev", -1) if self.revised and mode == "upsert" else 0, sequence if self.by_name else 0

        before = {row["id"]: (row, sequence) for row, sequence in self.rows}
        after = {} if mode == "overwrite" else dict(before)
        winners = set()
        for row in rows:
            if mode == "append" and row["id"] in after:
                counts["rejected"] += 1
            elif row["id"] not in after or rank(row, day) >= rank(*after[row["id"]]):
                old, sequence = before.get(row["id"], (None, 0))
                after[row["id"]] = row, max(day, sequence) if row == old else day
                winners.add(row["id"])
        for key in winners:
            counts[
                "inserted" if key not in before else "updated" if after[key][0] != before[key][0] else "unchanged"
            ] += 1
        counts["deleted"] = len(set(before) - set(after))
        self.rows = list(after.values())

    def load(self, records, day, mode, content, header):
        self.admit(day, mode, content, header)
        had_rows = bool(self.rows)
        required = ["id"] * self.keyed + ["rev"] * (self.revised and had_rows and mode != "overwrite")
        records = [record for record in records if any(value is not None for value in record.values())]
        rows = self.shape([record for record in records if None not in map(record.get, required)], bool(header))
        counts = dict.fromkeys([*FATES, "deleted"], 0) | {"rejected": len(records) - len(rows)}
        if self.keyed:
            self.write(rows, day, mode, counts)
        else:
            counts |= {"inserted": len(rows), "deleted": len(self.rows) if mode == "overwrite" else 0}
            self.rows = self.rows[counts["deleted"] :] + [(row, day) for row in rows]
        counts["superseded"] = len(records) - sum(counts[fate] for fate in FATES)
        if counts["rejected"] == len(records) or (counts["rejected"] and had_rows and mode == "overwrite"):
            raise Refused("failed")
        self.newest = max(self.newest, day)
        self.contents.add(content)
        return counts

    def types(self):
        return {name: LADDERS[kind][step] for have in self.columns.values() for kind, (name, step) in have.items()}


def random_records(chance, fields):
    pools = {field: [None, *(value for value, _, _ in chance.sample(VALUES, chance.randint(1, 3)))] for field in fields}
    pools |= {"id": [None, *list(range(10, 16)) * 3], "rev": [None, *list(range(20, 23)) * 3]}
    records = [{field: chance.choice(pool) for field, pool in pools.items()} for _ in range(chance.randint(1, 6))]
    records[0]["id"] = records[0]["id"] or 10
    return records


@pytest.mark.parametrize("seed", SEEDS)
def test_the_table_follows_the_model(z, seed):
    chance = random.Random(seed)
    model = Table(keyed=seed % 6 != 5, by_name=seed % 2 == 0, revised=seed % 3 == 0)
    flags = "--table t" + " --key id" * model.keyed + " --order name" * model.by_name
    flags += " --replication-key rev" * model.revised + chance.choice(["", " --upsert update-insert"])
    records = []
    for turn in range(DROPS):
        fresh = random_records(chance, chance.sample("abcde"[: 2 + turn // 2], 2))
        records = chance.sample(records + fresh, len(records) + len(fresh))[:5] + fresh[:1]
        header = list(dict.fromkeys(field for record in records for field in record)) if chance.random() < 0.4 else []
        lines = [header, *([typed(record.get(field)) for field in header] for record in records)]
        content = "".join(",".join(line) + "\n" for line in lines) if header else jsonl(*records)
        day = 10 + turn - chance.choice([0, 0, 0, 2, 3])
        mode = chance.choice(["upsert"] * 4 * model.keyed + ["append", "overwrite"])
        name = f"{chr(ord('a') + turn)}_2027-01-{day:02}.{'csv' if header else 'jsonl'}"
        trial = copy.deepcopy(model)
        try:
            expected = trial.load(records, day, mode, content, header)
            model = trial
        except Refused as refusal:
            expected = {"status": str(refusal)}
        z.load(name, content, f"{flags} --mode {mode}", **expected)
        types = z.types()
        assert types == model.types(), name
        rows = [tuple(row.get(column) for column in types) for row, _ in model.rows]
        stored = z.rows() if types else []
        assert len(stored) == len(rows) and all(stored.count(row) == rows.count(row) for row in rows), (name, stored)
