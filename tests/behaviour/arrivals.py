"""What the tests of arriving files share."""

import hashlib

from zone import wait_until

ONE, TWO = "id,v\n1,a\n", "id,v\n2,b\n"


def statuses(reports):
    return [(report["file"], report["status"]) for report in reports]


def files_in(folder):
    found = (path.relative_to(folder) for path in folder.rglob("*") if path.is_file())
    return sorted(str(path) for path in found if ".dropload" not in path.parts)


def archived(zone, area="archive"):
    return files_in(zone.inbox / ".dropload" / area)


def sha256(text):
    return hashlib.sha256(text.encode()).hexdigest()


def started(zone, flags=""):
    watcher = zone.watch(flags)
    wait_until(lambda: "watching" in watcher.log(), "the watcher to start")
    return watcher
