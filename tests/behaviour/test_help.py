"""The help, the pages made from it, and what we ship beside the program."""

import re
import shlex
import subprocess

from zone import PATIENCE, PROGRAM, ROOT


def test_the_settings_page_is_current(lite):
    current = lite.run("help", "markdown")
    assert (ROOT / "docs/settings.md").read_text() == current, "run: build/dropload help markdown > docs/settings.md"


def test_help_works_while_the_settings_are_wrong(lite):
    lite.environment["DROPLOAD_CONFIG"] = "missing.ini"
    text = lite.run("help")
    assert "--replication-key COLUMN" in text
    assert lite.run("load", "--help") == text


def test_the_man_page_has_every_flag_and_no_warning(lite):
    flags = set(re.findall(r"^  (--[a-z-]+)", lite.run("help"), re.MULTILINE))
    groff = ["groff", "-man", "-ww", "-Tascii", "-P-cbou"]
    page = subprocess.run(groff, input=lite.run("help", "man"), capture_output=True, text=True, check=True)
    assert page.stderr == ""
    assert flags and flags <= set(page.stdout.split())


def test_bash_completes_commands_flags_and_choices(lite):
    script = lite.run("help", "bash")

    def complete(line):
        ask = f"COMP_WORDS=(dropload {line}); COMP_CWORD={len(line.split())}; _dropload; echo ${{COMPREPLY[*]}}"
        return subprocess.check_output(["bash", "-c", script + ask], text=True).split()

    assert complete("re") == ["rejects", "replay", "reset"]
    assert complete("load --repl") == ["--replication-key"]
    assert complete("load --mode a") == ["auto", "append"]


def test_a_mistyped_command_gets_the_nearest(lite):
    lite.run("stauts", exit=2)
    assert "did you mean status" in lite.messages


def test_a_flag_of_another_command_is_refused(lite):
    lite.put("t.csv", "id\n1\n")
    lite.run("load", lite.inbox, "--file", "u*", exit=2)
    assert "load does not take the flag file" in lite.messages
    assert not lite.columns()


def test_the_example_config_is_valid_with_every_line_in_force(lite):
    example = (ROOT / "packaging/dropload.ini").read_text()
    (lite.folder / "all.ini").write_text(re.sub(r"^#(?=\S)", "", example, flags=re.MULTILINE))
    flags = "--config all.ini --metrics-file m.prom"
    assert lite.load("orders/a.csv", "order_id,updated_at\n1,5\n", flags)["table"] == "orders"


def test_the_demo_shows_the_same_rows_and_rejects_each_time(z):
    environment = {**z.environment, "FLAGS": shlex.join(map(str, z.flags))}
    demo = [ROOT / "samples/demo", PROGRAM, z.url]
    for _ in range(2):
        done = subprocess.run(demo, env=environment, capture_output=True, text=True, timeout=PATIENCE, check=False)
        assert done.returncode == 0, done.stdout + done.stderr
        assert re.search(r"^1002 +2 +Mug, blue +6 ", done.stdout, re.MULTILINE)
        assert re.search(r"^1004 .* WINTER", done.stdout, re.MULTILINE)
        assert done.stdout.count("1005,2,Mug, red") == 1
    assert z.rows("id country", "demo_customers") == [(1, None), (2, None), (3, None), (4, "NZ")]
