"""Whatever a sender puts in a name or a file stays data, and costs bounded memory and time."""

import csv
import gzip
import io
import json
import os
import re
import resource
import stat
import subprocess
import tarfile
import zipfile

import pytest
from zone import PROGRAM, SANITIZED, jsonl, wait_until, zstd

MEMORY_CAP, CPU_SECONDS_CAP = 512 << 20, 30
INJECTION = "x'); DROP TABLE victim; --]\"; DROP TABLE victim; --"
TERMINAL_CODES = "\x1b]0;title\x07\x9b2J\u202e"


def cap():
    resource.setrlimit(resource.RLIMIT_CPU, (CPU_SECONDS_CAP, CPU_SECONDS_CAP))
    if not SANITIZED:  # a sanitizer reserves terabytes
        resource.setrlimit(resource.RLIMIT_DATA, (MEMORY_CAP, MEMORY_CAP))


def refusal(zone, name, content, *flags, exit=1):
    zone.reports("load", zone.put(name, content), *flags, exit=exit, preexec_fn=cap)
    return zone.messages + zone.reasons()


def test_sql_in_a_name_a_header_or_a_value_is_only_text(z):
    z.sql("CREATE TABLE @.victim (a INT)")
    name, text = f"{INJECTION}{{schema}}%s\\\n.jsonl", jsonl({"id": INJECTION, INJECTION: INJECTION})
    report = z.load(name, text + INJECTION + "\n", "--key id", inserted=1, rejected=1)
    assert re.fullmatch(r"\w+", report["table"])
    assert z.rows(table=report["table"]) == [(INJECTION, INJECTION)] and z.rows(table="victim") == []
    assert z.sql("SELECT record FROM @._sdc_rejected") == [(INJECTION,)]


def test_a_file_name_is_no_authority_over_the_owners_or_the_loaders_tables(z):
    z.sql("CREATE TABLE @.payroll (a INT)")
    z.put("payroll.csv", "a\n1\n")
    z.put("_sdc_loads.csv", "status\nloaded\n")
    assert {report["status"] for report in z.drain(exit=1)} <= {"failed", "held"}
    assert z.rows(table="payroll") == [] and not z.sql("SELECT 1 FROM @._sdc_loads WHERE status = 'loaded'")


def test_no_command_passes_a_senders_codes_or_line_ends_to_the_terminal(lite):
    name = f"t/{TERMINAL_CODES}\nerror: forged.csv"
    content = f'a{TERMINAL_CODES},n\n1,1\n{TERMINAL_CODES},"{TERMINAL_CODES}\nerror: forged"\n'
    shown = ""
    for command, exit in [
        (["check", lite.put(name, content), "--column", "n:int"], 3),
        (["watch", lite.inbox, "--once", "--settle", "0", "--verbose", "--column", "n:int", "--max-rejects", "0"], 1),
        (["rejects"], 0),
        (["status", lite.inbox], 1),
    ]:
        lite.run(*command, exit=exit)
        shown += lite.messages
    assert "\\x1B" in shown and not set(shown) & set("\x1b\x07\x9b\u202e") and "\nerror: forged" not in shown


def test_exported_rejects_hold_no_formula(lite):
    lite.load("t.csv", "a,n\nfine,1\n=1+1,@SUM(A1)\n", "--column n:int", rejected=1)
    lite.run("rejects", "--out", "exported")
    (path,) = (path for path in (lite.folder / "exported").rglob("*") if path.is_file())
    cells = [cell for row in csv.reader(io.StringIO(path.read_text())) for cell in row]
    assert any("SUM(A1)" in cell for cell in cells) and not [cell for cell in cells if cell.startswith(tuple("=+@"))]


def test_links_pipes_and_manifests_lead_nowhere_outside_the_inbox(lite):
    secret = lite.folder / "outside/t.csv"
    secret.parent.mkdir()
    secret.write_text("a\nsecret\n")
    (lite.inbox / "link.csv").symlink_to(secret)
    (lite.inbox / "folder").symlink_to(secret.parent)
    os.mkfifo(lite.inbox / "pipe.csv")
    for number, path in enumerate(["../../outside/t.csv", str(secret), "through/t.csv"]):
        manifest = lite.put(
            f"set{number}/manifest.json", json.dumps({"dropload_manifest": 1, "parts": [{"path": path}]})
        )
        (manifest.parent / "through").symlink_to(secret.parent)
    lite.put("t.csv", "a\nplain\n")
    done = subprocess.run(
        lite.command("watch", lite.inbox, "--once", "--settle", "0"), env=lite.environment, check=False
    )
    assert done.returncode in (0, 1) and secret.read_text() == "a\nsecret\n"
    assert lite.sql("SELECT source_file FROM _sdc_loads WHERE status = 'loaded'") == [("t.csv",)]


def test_a_link_in_place_of_the_loaders_own_folder_is_refused(lite):
    (lite.folder / "outside").mkdir()
    (lite.inbox / ".dropload").symlink_to(lite.folder / "outside")
    lite.put("t.csv", "a\n1\n")
    lite.drain(exit=2)
    assert not list((lite.folder / "outside").iterdir())


def test_an_archive_is_read_but_never_unpacked(lite):
    secret = lite.folder / "secret.csv"
    secret.write_text("a\nsecret\n")
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode="w") as archive:
        link = tarfile.TarInfo("link.csv")
        link.type, link.linkname = tarfile.SYMTYPE, str(secret)
        archive.addfile(link)
        for name in ("plain.csv", "../escaped.csv", str(lite.folder / "escaped.csv")):
            member = tarfile.TarInfo(name)
            member.size = 4
            archive.addfile(member, io.BytesIO(b"a\nx\n"))
    lite.load("t.tar", packed.getvalue())
    assert set(lite.rows()) == {("x",)} and not list(lite.folder.parent.rglob("escaped.csv"))


@pytest.mark.parametrize("name, top", [("t.csv.zst", 'a\n"'), ("t.csv.zst", ""), ("t.jsonl.zst", '{"a":"')])
def test_an_endless_record_is_refused(lite, name, top):
    assert "max_record_bytes" in refusal(lite, name, zstd(top) + zstd("x" * (1 << 24)) * 4096)


@pytest.mark.parametrize("pack", [zstd, gzip.compress])
def test_a_decompression_bomb_is_refused(lite, pack):
    bomb = pack(b"a\n") + pack((b" " * 4095 + b"\n") * 4096) * 4096
    assert "max_expansion" in refusal(lite, "t.csv.packed", bomb, "--max-expansion", "1000" if pack is zstd else "100")


def test_archives_within_archives_are_refused(lite):
    content = b"a\n1\n"
    for _ in range(200):
        packed = io.BytesIO()
        with zipfile.ZipFile(packed, "w") as archive:
            archive.writestr("t.csv", content)
        content = packed.getvalue()
    refusal(lite, "t.zip", content)
    assert not lite.columns()


def test_deep_nesting_is_rejected(lite):
    deep = '{"a":' * 1000000 + "1" + "}" * 1000000
    assert "max_depth" in refusal(lite, "t.jsonl", f'{{"b":1}}\n{deep}\n', exit=3)


def test_endless_new_keys_are_refused(lite):
    assert "too many columns" in refusal(lite, "t.jsonl", "".join(f'{{"k{n}":1}}\n' for n in range(200000)))
    assert not lite.columns()


def test_endless_columns_are_refused(lite):
    assert "too many columns" in refusal(lite, "t.csv", ",".join(f"c{n}" for n in range(200000)) + "\n1\n")


def test_the_loaders_folders_are_private_and_its_scratch_files_have_no_name(lite):
    scratch = lite.folder / "scratch"
    scratch.mkdir()
    lite.environment["TMPDIR"] = str(scratch)
    command = lite.command("load", "-", "--table", "t")
    with subprocess.Popen(command, env=lite.environment, stdin=subprocess.PIPE, umask=0) as load:

        def scratch_files():
            folder = f"/proc/{load.pid}/fd"
            return [fd for fd in os.scandir(folder) if os.path.realpath(fd.path).startswith(f"{scratch}/")]

        (spool,) = wait_until(scratch_files)
        assert stat.S_IMODE(spool.stat().st_mode) == 0o600 and not list(scratch.iterdir())
        load.communicate(b"a\n1\n")
    lite.run("watch", lite.inbox, "--once", umask=0)
    assert stat.S_IMODE((lite.inbox / ".dropload").stat().st_mode) == 0o700


def test_the_program_is_built_hardened():
    elf = subprocess.run(["readelf", "-Wdl", "--dyn-syms", PROGRAM], capture_output=True, text=True, check=True).stdout
    assert "GNU_RELRO" in elf and re.search(r"FLAGS_1.*NOW PIE", elf) and "__stack_chk_fail" in elf
    assert re.search(r"GNU_STACK.* RW ", elf)
