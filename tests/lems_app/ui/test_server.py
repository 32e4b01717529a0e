"""Who gets into the app, tried on loopback against the test's own server."""

import os
import socket
import struct
import sys
from urllib.parse import urlsplit

import pytest

from benchmarks.browser import serve
from lems_app.ui.server import accounts
from lems_app.ui.server.accounts import NO_ACCOUNT, accounts_behind
from lems_app.ui.server.guard import allowed_accounts

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="only Linux tells who owns a connection")
needs_root = pytest.mark.skipif(
    os.name != "posix" or os.geteuid(), reason="only root can act as another user"
)
STRANGER, GUEST = 65534, 65533
WEBSOCKET = {
    "Connection": "Upgrade",
    "Upgrade": "websocket",
    "Sec-WebSocket-Version": "13",
    "Sec-WebSocket-Key": "A" * 22 + "==",
}
REQUESTS = {
    "page": ("GET /Runs", {}, 200),
    "websocket": ("GET /_stcore/stream", WEBSOCKET, 101),
    "download": ("GET /media/none.csv", {}, 404),
    "upload": ("OPTIONS /_stcore/upload_file/session/file", {}, 204),
}


def socket_of(user, family=socket.AF_INET):
    """A socket belongs to whoever made it."""
    own = os.geteuid()
    os.seteuid(own if user is None else user)
    try:
        return socket.socket(family)
    finally:
        os.seteuid(own)


@pytest.fixture(scope="module")
def status(tmp_path_factory):
    def ask(kind, user=None, **headers):
        line, usual, _ = REQUESTS[kind]
        lines = [f"{name}: {value}" for name, value in ({"Host": url.netloc} | usual | headers).items()]
        with socket_of(user) as client:
            client.connect((url.hostname, url.port))
            client.sendall("\r\n".join([f"{line} HTTP/1.1", *lines, "", ""]).encode())
            return int(client.recv(100).split()[1])

    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("LEMS_ALLOWED_USERS", str(GUEST))
        patch.chdir(home := tmp_path_factory.mktemp("home"))
        with serve(home, [sys.executable, "-m", "lems_app.cli", "app"]) as server:
            url = urlsplit(server.url)
            yield ask


@pytest.mark.parametrize("kind", REQUESTS)
def test_the_owner_gets_in_at_a_local_name_and_at_no_other(status, kind):
    for host in ("127.0.0.1:8501", "localhost:9000", "LOCALHOST", "[::1]:8501"):  # a tunnel has its own port
        assert status(kind, Host=host) == REQUESTS[kind][2]
    for host in ("other.example:8501", "localhost.other.example", "["):
        assert status(kind, Host=host) == 403


@needs_root
@pytest.mark.parametrize("kind", REQUESTS)
def test_another_account_gets_in_only_if_it_is_named(status, kind):
    assert status(kind, STRANGER) == 403
    assert status(kind, GUEST) == REQUESTS[kind][2]


@needs_root
def test_a_proxy_is_judged_by_its_own_account(status):
    forwarded = {"X-Forwarded-For": "127.0.0.2"}
    assert status("page", STRANGER, **forwarded) == 403
    assert status("page", **forwarded) == 200


@pytest.fixture
def listener():
    with socket.create_server(("127.0.0.1", 0)) as listening:
        yield listening


@needs_root
@pytest.mark.parametrize(("family", "host"), [(socket.AF_INET, ""), (socket.AF_INET6, "::ffff:")])
@pytest.mark.parametrize("lingers", [0, 1])
def test_a_connection_has_its_account_until_it_closes_and_is_then_not_roots(listener, family, host, lingers):
    if family == socket.AF_INET6 and not accounts.TABLES[1].exists():
        pytest.skip("no IPv6")
    server = listener.getsockname()
    with socket_of(STRANGER, family) as client:
        client.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", lingers, 0))
        client.connect((host + server[0], server[1]))
        accepted, peer = listener.accept()
        assert accounts_behind(server, peer) == {STRANGER}
    with accepted:
        assert accounts_behind(server, peer) == {NO_ACCOUNT}


def test_where_the_system_cannot_tell_nobody_is_refused(listener, tmp_path, monkeypatch):
    server = listener.getsockname()
    with socket.create_connection(server) as client, listener.accept()[0]:
        peer = client.getsockname()
        assert accounts_behind(server, peer) == {os.geteuid()}
        rows = accounts.TABLES[0].read_text().splitlines()
        monkeypatch.setattr(accounts, "TABLES", [tmp_path / "tcp"])
        assert accounts_behind(server, peer) == set()
        # The client's own socket is on another system.
        (tmp_path / "tcp").write_text(
            "\n".join(row for row in rows if f":{peer[1]:04X}" not in row.split()[1])
        )
        assert accounts_behind(server, peer) == set()


def test_sharing_is_asked_for_by_name(monkeypatch):
    monkeypatch.delenv("SUDO_UID", raising=False)
    monkeypatch.setattr(os, "getuid", lambda: 1000)
    for names, allowed in {"": {0, 1000}, "root, 7": {0, 7, 1000}, "*": None}.items():
        monkeypatch.setenv("LEMS_ALLOWED_USERS", names)
        assert allowed_accounts() == allowed
    monkeypatch.setenv("LEMS_ALLOWED_USERS", "no-such-account")
    with pytest.raises(SystemExit, match="no such account"):
        allowed_accounts()
