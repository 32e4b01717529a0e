"""A server on loopback that speaks OpenAI's chat protocol, and marks the word "wrong" as a major error."""

import json
import threading
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace


def errors(*found):
    keys = ("span", "category", "severity")
    return json.dumps({"errors": [dict(zip(keys, error, strict=True)) for error in found]})


def marks_wrong(request):
    return errors(*[("wrong", "accuracy/mistranslation", "major")] * request.output.count("wrong"))


@contextmanager
def tiny_judge(reply=marks_wrong):
    """`reply` gives the answer's text, or a status, a body and headers."""
    judge = SimpleNamespace(requests=[], reply=reply)

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            texts = json.loads(body["messages"][-1]["content"])
            request = SimpleNamespace(path=self.path, headers=self.headers, body=body, **texts)
            judge.requests.append(request)
            answer = judge.reply(request)
            if isinstance(answer, str):
                answer = 200, {"choices": [{"message": {"role": "assistant", "content": answer}}]}, {}
            status, record, headers = answer
            content = (record if isinstance(record, str) else json.dumps(record)).encode()
            with suppress(ConnectionError):  # the client was killed
                self.send_response(status)
                usual = {"Content-Type": "application/json", "retry-after-ms": "1"}
                for name, value in (usual | {"Content-Length": len(content)} | headers).items():
                    self.send_header(name, value)
                self.end_headers()
                self.wfile.write(content)

        def log_message(self, *arguments):
            pass

    class Server(ThreadingHTTPServer):
        request_queue_size = 64

    with Server(("127.0.0.1", 0), Handler) as server:
        judge.url = f"http://127.0.0.1:{server.server_port}/v1"
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield judge
        finally:
            server.shutdown()
