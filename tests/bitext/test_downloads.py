import hashlib
import re
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from bitext import InputError
from bitext.downloads import PublicFile, public_files
from bitext.named import NAMED_SETS

CONTENT = b"a dog\tun chien\n" * 500


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.requests.append(self.path)
        body = {"/whole": CONTENT, "/cut": CONTENT[:999], "/altered": CONTENT.upper()}.get(self.path)
        if body is None:
            return self.send_error(404)
        self.send_response(200)
        self.send_header("Content-Length", str(len(CONTENT)))
        self.end_headers()
        self.wfile.write(body)
        return None

    def log_message(self, *arguments):
        pass


@pytest.fixture
def server(monkeypatch):
    monkeypatch.delenv("LEMS_DATA_MIRROR", raising=False)
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.requests = []
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.shutdown()


def public(server, route):
    url = f"http://127.0.0.1:{server.server_port}/{route}"
    return PublicFile(path="set/pairs.tsv", url=url, sha256=hashlib.sha256(CONTENT).hexdigest())


def test_a_file_is_downloaded_once_and_again_if_it_is_damaged(server, lems_home):
    file, said = public(server, "whole"), []
    assert file.fetch(said.append) == file.fetch(said.append) == lems_home / "data/set/pairs.tsv"
    assert server.requests == ["/whole"] and said == ["Downloading set/pairs.tsv"]
    file.place.write_bytes(b"damaged")
    assert file.fetch().read_bytes() == CONTENT


@pytest.mark.parametrize(
    ("route", "cause"), [("cut", "cut short"), ("altered", "wrong sha256"), ("gone", "answered 404")]
)
def test_a_failed_download_leaves_nothing_behind(server, route, cause):
    file = public(server, route)
    with pytest.raises(InputError, match=cause):
        file.fetch()
    assert not list(file.place.parent.iterdir())


def test_offline_the_message_says_which_file_to_put_where(server):
    file = public(server, "whole")
    server.shutdown()
    server.socket.shutdown(2)  # still ours, but refusing connections
    with pytest.raises(
        InputError, match=re.escape(f"{file.url} on another machine and save it as {file.place}")
    ):
        file.fetch()
    file.place.write_bytes(CONTENT)
    assert file.fetch() == file.place


def test_the_mirror_is_checked_too_and_nothing_is_downloaded(server, tmp_path, monkeypatch):
    monkeypatch.setenv("LEMS_DATA_MIRROR", str(tmp_path))
    file = public(server, "whole")
    with pytest.raises(InputError, match="is missing"):
        file.fetch()
    (tmp_path / "set").mkdir()
    file.place.write_bytes(CONTENT[:-1])
    with pytest.raises(InputError, match="wrong sha256"):
        file.fetch()
    file.place.write_bytes(CONTENT)
    assert file.fetch() == tmp_path / "set/pairs.tsv" and not server.requests


def test_every_file_of_a_named_set_is_pinned_to_a_commit():
    assert {path for named in NAMED_SETS.values() for path in named.files} == set(public_files())
    assert all(re.search(r"^https://.*/[0-9a-f]{40}/", file.url) for file in public_files().values())
