"""Who may be connected to, and what a user is told when that fails."""

import contextlib
import ctypes
import socket
import threading
from pathlib import Path

import pytest
from server import TdsServer
from zone import wait_until

UNREACHABLE, USAGE = 4, 2
BROWSER_PORT = 1434


@pytest.fixture
def serve(wired, postgres, certificates):
    """Starts another test server, and points the zone at it."""
    with contextlib.ExitStack() as servers:

        def start(**options):
            server = servers.enter_context(TdsServer(postgres, certificates, **options))
            wired.url = server.url
            return server

        yield start


def refusal(zone, *flags, exit=UNREACHABLE):
    zone.run("load", zone.put("t.csv", "a\n1\n"), "--retries", "0", *flags, exit=exit)
    return zone.messages


def test_a_certificate_from_an_unknown_ca_is_refused_before_the_password_is_sent(wired, certificates):
    assert "certificate is not trusted" in refusal(wired, "--ca-file", certificates.other_ca_file)
    wired.flags = wired.flags[:2]
    assert "certificate is not trusted" in refusal(wired)
    assert not wired.wire.logins


@pytest.mark.parametrize(
    "tls, message", [("wrong-name", "not for the host name localhost"), ("none", "does not offer TLS")]
)
def test_a_server_that_cannot_prove_its_name_never_gets_the_password(wired, serve, tls, message):
    server = serve(tls=tls)
    assert message in refusal(wired)
    assert not server.logins


@pytest.mark.parametrize("setting", ["verify", "trust"])
@pytest.mark.parametrize("tls", ["login-only", "login-only-disguised"])
def test_a_server_that_goes_on_in_clear_text_gets_no_data(wired, serve, tls, setting):
    server = serve(tls=tls)
    assert "clear text after the login" in refusal(wired, "--tls", setting)
    assert not server.batches


@pytest.mark.parametrize("tls, setting", [("wrong-name", "trust"), ("none", "off")])
def test_the_tls_setting_lowers_the_bar_only_when_asked(wired, serve, tls, setting):
    serve(tls=tls)
    wired.load("t.csv", "a\n1\n", f"--tls {setting}", inserted=1)


def test_the_environment_cannot_weaken_or_log_the_connection(wired, serve):
    config, dump = wired.folder / "freetds.conf", wired.folder / "dump"
    config.write_text(f"[global]\ndump file = {dump}\n[localhost]\nencryption = off\n")
    wired.environment |= {"FREETDSCONF": str(config), "TDSDUMP": str(dump), "TDSVER": "7.0", "TDSPORT": "1"}
    wired.load("t.csv", "a\n1\n", inserted=1)
    serve(tls="none")
    assert "does not offer TLS" in refusal(wired)
    assert not dump.exists()


def test_the_password_shows_in_no_process_list_log_or_hook(wired):
    watcher = wired.watch("--verbose --on-loaded 'sh -c \"env > draft; mv draft hook\"'")
    wired.put("t.csv", "a\n1\n")
    assert watcher.next()["status"] == "loaded"
    wait_until((wired.folder / "hook").exists)
    shown = Path(f"/proc/{watcher.process.pid}/cmdline").read_text() + (wired.folder / "hook").read_text()
    assert "DROPLOAD_FILE" in shown and "SELECT" in watcher.log()
    assert wired.server.password not in shown + watcher.log()


def test_a_wrong_password_is_reported_unshown_and_tried_once(wired):
    wired.environment["DROPLOAD_PASSWORD"] = "not-the-password"
    messages = refusal(wired, "--retries", "5")
    assert "Login failed" in messages and "not-the-password" not in messages
    assert len(wired.wire.logins) == 1


@pytest.mark.parametrize("url", ["mssql://me:hunter2@localhost/db", "mssql://localhost/db?password=hunter2"])
def test_a_password_in_the_url_is_refused_unshown(wired, url):
    wired.url = url
    assert "hunter2" not in refusal(wired, exit=USAGE)


def test_the_password_may_come_from_a_file_or_a_systemd_credential(wired):
    (wired.folder / "password").write_text(wired.environment.pop("DROPLOAD_PASSWORD") + "\n")
    assert "there is no password" in refusal(wired, exit=USAGE)
    wired.load("t.csv", "a\n1\n", "--password-file password", inserted=1)
    wired.environment["CREDENTIALS_DIRECTORY"] = str(wired.folder)
    wired.load("t.csv", "a\n2\n", inserted=1)


@pytest.mark.parametrize("user", ["CORP\\loader", "CORP%5Cloader"])
def test_a_domain_user_logs_in_with_ntlm_and_sends_no_password(wired, user):
    wired.url = wired.url.replace("loader@", user + "@")
    assert "Login failed" in refusal(wired)  # the test server knows no domain
    (login,) = wired.wire.logins
    assert login.integrated.startswith(b"NTLMSSP\0") and b"CORP" in login.integrated and not login.password


def test_a_url_without_a_user_asks_for_a_kerberos_ticket(wired):
    config, trace = wired.folder / "krb5.conf", wired.folder / "trace"
    config.write_text("[libdefaults]\ndefault_realm = TEST.INVALID\ndns_lookup_kdc = false\ndns_lookup_realm = false\n")
    wired.environment |= {
        "KRB5_CONFIG": str(config),
        "KRB5CCNAME": f"FILE:{wired.folder}/none",
        "KRB5_TRACE": str(trace),
    }
    del wired.environment["DROPLOAD_PASSWORD"]
    wired.url = wired.url.replace("loader@", "")
    assert "kinit" in refusal(wired)
    assert trace.exists() and not wired.wire.logins


def test_a_named_instance_is_found_through_the_browser(wired):
    def answer():
        question, sender = browser.recvfrom(256)
        asked.append(question)
        text = f"ServerName;HOST;InstanceName;SALES;IsClustered;No;Version;16.0;tcp;{wired.wire.port};;".encode()
        browser.sendto(b"\x05" + len(text).to_bytes(2, "little") + text, sender)

    asked = []
    with socket.socket(type=socket.SOCK_DGRAM) as browser:
        browser.bind(("127.0.0.1", BROWSER_PORT))
        threading.Thread(target=answer, daemon=True).start()
        wired.url = f"mssql://loader@127.0.0.1\\SALES/{wired.wire.database}"
        wired.load("t.csv", "a\n1\n", "--tls trust", inserted=1)
    assert asked == [b"\x04SALES\0"]


def test_a_redirect_is_followed_or_its_cure_is_named(wired, serve):
    gateway = serve(redirect_to=wired.wire)
    version = ctypes.CFUNCTYPE(ctypes.c_char_p)(("dbversion", ctypes.CDLL("libsybdb.so.5")))()
    if b"v1.3.17" in version:
        assert "policy to Proxy, or use FreeTDS 1.3.18" in refusal(wired, "--connect-timeout", "1s")
    else:
        wired.load("t.csv", "a\n1\n", inserted=1)
    assert gateway.logins[0].server == "localhost"


def test_a_closed_port_and_a_silent_one_are_unreachable(wired):
    with socket.socket() as port:
        port.bind(("127.0.0.1", 0))
        wired.url = f"mssql://loader@127.0.0.1:{port.getsockname()[1]}/db"
        assert "check the host, the port" in refusal(wired)
        port.listen()
        assert "connect_timeout" in refusal(wired, "--connect-timeout", "1s")


def test_a_database_that_is_waking_is_waited_for(wired):
    wired.wire.login_errors = [40613, 49918]
    wired.load("t.csv", "a\n1\n", inserted=1)
    assert len(wired.wire.logins) == 3
