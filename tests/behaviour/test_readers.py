"""A reader sees a table as it was before a drop or after it, never in between."""

from concurrent.futures import ThreadPoolExecutor

import pytest

ROWS = 400
SUMMARY = "SELECT COUNT(*), MIN(v), MAX(v) FROM @.t"
MODES = ["--mode overwrite", "--mode overwrite --key id", "--key id", "--key id --upsert update-insert"]


def version(number, rows=ROWS):
    return "id,v\n" + "".join(f"{key},{number}\n" for key in range(rows))


@pytest.mark.parametrize("flags", MODES[:3])
def test_a_reader_that_never_rests_sees_only_whole_drops(z, flags):
    z.load("t_0.csv", version(0), flags)
    paths = [z.put(f"t_{number}.csv", version(number)) for number in range(1, 5)]
    seen = set()
    with ThreadPoolExecutor() as pool:
        loading = pool.submit(lambda: [z.run("load", path, *flags.split()) for path in paths])
        while not loading.done():
            seen.update(z.sql(SUMMARY))
        loading.result()
    assert seen <= {(ROWS, number, number) for number in range(5)} and z.sql(SUMMARY) == [(ROWS, 4, 4)]


@pytest.mark.parametrize("flags", MODES)
def test_readers_are_held_off_only_from_the_first_write_to_the_commit(wired, flags):
    def read_between_statements(_, text):
        if locked or "TABLOCKX" in text:
            locked.append(text)
        else:
            seen.extend(wired.sql(SUMMARY))

    locked, seen = [], []
    wired.load("t_0.csv", version(0), flags)
    wired.wire.fault = read_between_statements
    wired.load("t_1.csv", version(1, ROWS + 1), flags)
    assert set(seen) == {(ROWS, 0, 0)} and wired.sql(SUMMARY) == [(ROWS + 1, 1, 1)]
    assert "<bulk>" not in locked and [text for text in locked if text.startswith("COMMIT")] == locked[-1:]
