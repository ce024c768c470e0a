"""A kill does not show a missing fsync, so this reads the order of the system calls."""

import re
import subprocess
from pathlib import Path

from sender import Sender

TRACED = "write,pwrite64,fsync,fdatasync,renameat,renameat2,unlinkat,mkdirat"
CALL = re.compile(r"(\w+)\((.*)\) += \d+$", re.MULTILINE)
PLACE = re.compile(r'\d+<([^>]*)>(?:, "([^"]*)")?')


def test_what_a_step_relies_on_is_on_disk_before_it(lite):
    sender, trace = Sender(lite), lite.folder / "trace"
    sender.send_appends()
    sender.send_overwrites()
    command = lite.command("watch", lite.inbox, "--once", "--settle", "0", *sender.flags.split())
    subprocess.run(
        ["strace", "-ffy", "-s", "300", "-e", TRACED, "-o", trace, *command], env=lite.environment, check=False
    )
    sender.reconcile()
    state, log = lite.inbox / ".dropload", lite.folder / "test.db-wal"
    moved = 0
    for thread in lite.folder.glob("trace.*"):
        unsynced, has_intent = set(), False
        for call, arguments in CALL.findall(thread.read_text()):
            places = [(Path(folder), name) for folder, name in PLACE.findall(arguments)]
            folder, name = places[0] if places else (None, None)
            if call.endswith("sync"):
                unsynced.discard(folder)
            elif call == "mkdirat" or ("write" in call and (folder == log or state in folder.parents)):
                unsynced.add(folder)
            elif call == "unlinkat" and folder / name == state / "moving":
                assert not unsynced, "the list of moves is forgotten only when they are all on disk"
                has_intent = False
            elif call.startswith("rename"):
                assert folder / name not in unsynced, "a file is on disk before it gets its name"
                if state not in (folder, *folder.parents):
                    assert log not in unsynced, "a drop leaves the inbox only when its commit is on disk"
                    assert has_intent and state not in unsynced, "and so is the list of moves"
                    moved += 1
                has_intent |= places[1] == (state, "moving")
                unsynced |= {folder, places[1][0]}
    assert moved == len(sender.archived) + len(sender.failed)
