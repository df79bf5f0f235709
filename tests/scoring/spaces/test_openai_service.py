import hashlib
import json
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import numpy as np
import pytest

import scoring
from scoring.errors import ScoringError, ServiceUnavailableError
from scoring.metrics import unit_rows
from scoring.spaces import encoders
from scoring.spaces.openai_service import open_space
from scoring.words import get_reference_vocabulary


def make_vector(text):
    return [byte - 128 for byte in hashlib.sha256(text.encode()).digest()[:16]]


class EmbeddingsHandler(BaseHTTPRequestHandler):
    def do_POST(self):
        texts = json.loads(self.rfile.read(int(self.headers["Content-Length"])))["input"]
        self.server.received += texts
        status = self.server.statuses.pop(0) if self.server.statuses else 200
        data = [
            {"index": index, "embedding": make_vector(self.server.salt + text)}
            for index, text in enumerate(texts[: self.server.max_vectors])
        ]
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.send_header("Retry-After", "0.01")
        self.end_headers()
        self.wfile.write(json.dumps({"data": data[::-1]}).encode())

    def log_message(self, *args):
        pass


@pytest.fixture
def endpoint(cache_directory, monkeypatch):
    server = HTTPServer(("127.0.0.1", 0), EmbeddingsHandler)
    server.received, server.statuses, server.salt, server.max_vectors = [], [], "", None
    threading.Thread(target=server.serve_forever, args=[0.01]).start()
    monkeypatch.setenv("OPENAI_BASE_URL", f"http://127.0.0.1:{server.server_port}/v1")
    monkeypatch.setenv("NO_PROXY", "127.0.0.1")
    monkeypatch.delenv("OPENAI_API_KEY", raising=False)
    monkeypatch.setattr(
        encoders, "get_reference_vocabulary", lambda: get_reference_vocabulary()[:600]
    )
    yield server
    server.shutdown()
    server.server_close()


def test_embed_orders_by_index_and_retries_rate_limit(endpoint):
    endpoint.statuses = [429]
    space = open_space("openai:small")
    words = ["aardvark", space.vocabulary[599], "zebra"]
    assert np.array_equal(space.embed(words), unit_rows(np.array([*map(make_vector, words)])))
    assert "127.0.0.1" not in space.identity


@pytest.mark.parametrize("status", [429, 503])
def test_embed_raises_service_error_after_retries(endpoint, status):
    space = open_space("openai:small")
    endpoint.statuses = [status] * 5
    with pytest.raises(ServiceUnavailableError, match=str(status)):
        space.embed(["aardvark"])
    assert space.embed(["aardvark"]).any()


def test_embed_sends_word_once_unless_database_is_corrupt(endpoint, cache_directory):
    first = scoring.score(["ocean"], ["aardvark"], space=open_space("openai:small"))
    endpoint.received.clear()
    assert scoring.score(["ocean"], ["aardvark"], space=open_space("openai:small")) == first
    assert endpoint.received == []

    [database_path] = cache_directory.glob("*.sqlite3")
    assert b"aardvark" not in database_path.read_bytes()
    database_path.write_bytes(b"corrupt" * 99)
    assert scoring.score(["ocean"], ["aardvark"], space=open_space("openai:small")) == first


def test_embed_rejects_changed_model(endpoint):
    space = open_space("openai:small")
    endpoint.salt = "another model"
    with pytest.raises(ScoringError, match="no longer"):
        space.embed(["aardvark"])


@pytest.mark.parametrize(
    ("setting", "value", "message"),
    [("statuses", [401], "401"), ("max_vectors", 3, "for each text")],
)
def test_open_space_rejects_bad_reply(endpoint, setting, value, message):
    setattr(endpoint, setting, value)
    with pytest.raises(ScoringError, match=message):
        open_space("openai:small")
