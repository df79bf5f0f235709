import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest


class ChatHandler(BaseHTTPRequestHandler):
    """Responds with `server.answer(model, prompt)`: a reply, an error status or raw bytes."""

    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        with self.server.lock:
            self.server.requests.append({**request, "key": self.headers["Authorization"]})
            self.server.last_headers = str(self.headers)
            answer = self.server.answer(request["model"], request["messages"][0]["content"])
        status, body = 200, answer
        if isinstance(answer, int):
            status, body = answer, b'{"error": {"message": "Not now"}}'
        elif not isinstance(answer, bytes):
            body = json.dumps({"choices": [{"message": {"content": answer}}]}).encode()
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(body)))
        self.send_header("Retry-After", "0.001")
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *args):
        pass


@pytest.fixture
def server():
    with ThreadingHTTPServer(("127.0.0.1", 0), ChatHandler) as server:
        server.requests, server.lock = [], threading.Lock()
        server.url = f"http://127.0.0.1:{server.server_port}/v1"
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.shutdown()
