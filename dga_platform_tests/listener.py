"""A webhook on loopback."""

import json
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


@contextmanager
def listening():
    """The server's `setting` goes in dga.toml. It keeps what it took in `messages`, counts `calls`, and answers with
    `status`, `headers` and `answer`, once `is_awake` is set."""

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            server.is_awake.wait()
            server.messages += [body] * (server.status == 200)
            self.do_GET()

        def do_GET(self):
            server.calls += 1
            self.send_response(server.status)
            for header in server.headers.items():
                self.send_header(*header)
            self.end_headers()
            self.wfile.write(server.answer.encode())

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.messages, server.calls, server.status, server.headers, server.answer = [], 0, 200, {}, ""
        server.is_awake = threading.Event()
        server.is_awake.set()
        server.address = f"127.0.0.1:{server.server_port}/secret-token"
        server.setting = f'webhook_url = "http://{server.address}"\n'
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.is_awake.set()
        server.shutdown()
