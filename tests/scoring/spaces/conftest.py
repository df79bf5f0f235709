import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest


class FileHandler(BaseHTTPRequestHandler):
    """Redirects each request once, as the real hosts do, then serves `server.files`."""

    def do_GET(self):
        if not self.path.startswith("/files/"):
            self.server.requested_paths.append(self.path)
            self.send_response(302)
            self.send_header("Location", f"/files{self.path}")
            self.end_headers()
        elif (body := self.server.files.get(path := self.path.removeprefix("/files"))) is None:
            self.send_error(404)
        else:
            self.send_response(200)
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            self.wfile.write(body[: len(body) // 2] if path == self.server.truncated_path else body)

    def log_message(self, *args):
        pass


@pytest.fixture
def file_server():
    """Serve `files`, a dictionary from path to body, on loopback at `url`."""
    with ThreadingHTTPServer(("127.0.0.1", 0), FileHandler) as server:
        server.files, server.requested_paths, server.truncated_path = {}, [], None
        server.url = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture
def cache_directory(tmp_path, monkeypatch):
    """Point `BISOCIATE_CACHE` at an empty directory."""
    monkeypatch.setenv("BISOCIATE_CACHE", str(tmp_path / "cache"))
    return tmp_path / "cache"
