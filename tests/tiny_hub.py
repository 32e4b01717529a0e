"""A stand-in for the Hugging Face hub on loopback, which serves one folder as `maker/tiny`."""

import hashlib
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

COMMIT = "ab" * 20


@contextmanager
def serving(folder, faults=()):
    """Gives its address, and the names of the files that have been fetched. `maker/gated` is gated.

    While `faults` holds a file's name, half of it is sent, and no more.
    Any other request is listed by its path.
    """
    fetched = []

    class Hub(BaseHTTPRequestHandler):
        def do_HEAD(self):
            file = folder / self.path.partition("?")[0].rpartition("/")[2]
            if "/resolve/" not in self.path:
                fetched.append(self.path)
            if "Range" in self.headers and faults:
                return self.answer(503, b"", {})
            if "maker/gated" in self.path:
                return self.answer(401, b"", {"X-Error-Code": "GatedRepo"})
            if "maker/tiny" not in self.path:
                return self.answer(404, b"", {"X-Error-Code": "RepoNotFound"})
            if "/resolve/" not in self.path or not file.is_file():
                as_a_mirror = file.name in ("special_tokens_map.json", "model.safetensors")
                return self.answer(404, b"", {} if as_a_mirror else {"X-Error-Code": "EntryNotFound"})
            if self.command == "GET":
                fetched.append(file.name)
            return self.answer(200, file.read_bytes(), {"ETag": hashlib.sha1(file.read_bytes()).hexdigest()})

        do_GET = do_POST = do_HEAD

        def answer(self, status, body, headers):
            self.send_response(status)
            for name, value in (headers | {"X-Repo-Commit": COMMIT, "Content-Length": len(body)}).items():
                self.send_header(name, value)
            self.end_headers()
            if self.command == "GET":
                self.wfile.write(body[: len(body) // 2] if self.path.endswith(tuple(faults)) else body)

        def log_message(self, *arguments):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Hub) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}", fetched
        finally:
            server.shutdown()
