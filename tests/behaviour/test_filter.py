"""`filter`: a command that each file is piped through first."""

import gzip
import subprocess
import tempfile

import pytest

CONTENT = b"id,v\n" + b"".join(b"%d,v%d\n" % (n, n * n) for n in range(5000))
DECRYPT = "--filter 'gpg --batch --decrypt'"


@pytest.fixture(scope="module")
def keyring():
    # Not below tmp_path, where the agent's socket would have too long a name.
    with tempfile.TemporaryDirectory() as home:
        command = ["gpg", "--homedir", home, "--batch", "--passphrase", "", "--quick-generate-key"]
        subprocess.run([*command, "inbox@example.com", "future-default"], check=True, capture_output=True)
        yield home
        subprocess.run(["gpgconf", "--homedir", home, "--kill", "gpg-agent"], check=True)


@pytest.fixture
def encrypt(keyring, lite):
    lite.environment["GNUPGHOME"] = keyring

    def run(content, *flags):
        command = ["gpg", "--homedir", keyring, "--batch", "--encrypt", "--recipient", "inbox@example.com", *flags]
        return subprocess.run(command, input=content, capture_output=True, check=True).stdout

    return run


@pytest.mark.parametrize("flags", [[], ["--armor"]])
def test_pgp_fails_with_a_hint_and_loads_through_gpg(lite, encrypt, flags):
    secret = encrypt(gzip.compress(CONTENT), *flags)
    reason = lite.load("t.csv.gz.gpg", secret, status="failed")["reason"]
    assert "PGP" in reason and "filter" in reason
    lite.load("t.csv.gz.gpg", secret, DECRYPT, inserted=5000)


def test_the_archive_keeps_the_encrypted_file_and_appending_it_again_is_a_duplicate(lite, encrypt):
    secret = encrypt(CONTENT)
    lite.put("t_1.csv.gpg", secret)
    lite.put("t_2.csv.gpg", encrypt(CONTENT))
    assert [report["status"] for report in lite.drain(DECRYPT)] == ["loaded", "duplicate"]
    assert (lite.inbox / ".dropload/archive/t_1.csv.gpg").read_bytes() == secret


def test_a_tampered_file_fails_although_gpg_gave_all_its_rows(lite, encrypt):
    secret = encrypt(CONTENT, "--compress-algo", "none")
    report = lite.load("t.csv.gpg", secret[:-1] + bytes([secret[-1] ^ 1]), DECRYPT, status="failed")
    assert "gpg" in report["reason"] and lite.columns() == []


def test_a_cut_encrypted_upload_waits_for_its_sender(lite, encrypt):
    secret = encrypt(CONTENT, "--compress-algo", "none")
    lite.put("t.csv.gpg", secret[:32768])
    assert lite.drain(DECRYPT) == []
    lite.put("t.csv.gpg", secret)
    assert [report["inserted"] for report in lite.drain(DECRYPT)] == [5000]


def test_a_filter_that_fails_fails_the_drop_in_its_own_words(lite):
    lite.put("t.csv", CONTENT)
    (report,) = lite.drain("""--filter "sh -c 'cat; echo no such key >&2; exit 3'" """, exit=1)
    assert report["status"] == "failed" and "no such key" in report["reason"] and lite.columns() == []


def test_a_filter_that_only_rewrites_text_does_not_vouch_for_an_aborted_upload(lite):
    lite.put("t.csv", CONTENT[:4095] + b"0")
    assert lite.drain("--filter 'sed s/v/w/'") == []


def test_a_filter_that_cannot_start_holds_the_drop(lite):
    lite.load("t.csv", CONTENT, "--filter no-such-program", status="held")


def test_no_shell_reads_the_command_and_it_is_not_given_the_password(lite):
    lite.environment["DROPLOAD_PASSWORD"] = "secret"
    lite.load("t.csv", "v\nx\n", "--filter 'sed s/x/$HOME>y/'")
    assert lite.rows() == [("$HOME>y",)]
    lite.load("u.csv", "x", """--filter "sh -c 'echo v; echo x$DROPLOAD_PASSWORD'" """)
    assert lite.rows(table="u") == [("x",)]
