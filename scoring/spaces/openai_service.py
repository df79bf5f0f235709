"""Spaces from an OpenAI-compatible embeddings endpoint. Words are sent to that service."""

import hashlib
import os
import sqlite3
from collections.abc import Sequence
from contextlib import closing
from itertools import batched

import numpy as np

from scoring.errors import ScoringError, ServiceUnavailableError
from scoring.metrics import Array
from scoring.spaces.cache import get_cache_directory, make_cache_key
from scoring.spaces.encoders import EncodeFunction, Encoder, open_encoder_space
from scoring.spaces.space import Space, Vectors

PREFIX = "openai:"
DEFAULT_URL = "https://api.openai.com/v1"
TEXTS_PER_REQUEST = 256  # The API's limits are 2,048 texts and 300,000 tokens.
MIN_CANARY_COSINE = 0.99  # An endpoint's vectors are only approximately reproducible.
_CREATE_TABLE = "create table if not exists vectors (key blob primary key, vector blob)"


class ServiceEncoder(Encoder):
    """An encoder that stores vectors in SQLite, so a text is sent once and always scores alike."""

    def __init__(self, model: str, url: str) -> None:
        super().__init__(lambda: _create_encode_function(model, url))
        self._path = get_cache_directory() / f"service-{make_cache_key(model, url)}.sqlite3"
        self.canary: tuple[str, Vectors] | None = None  # A word and its expected vector.

    def embed(self, texts: Sequence[str]) -> Vectors:
        try:
            return self._embed_stored(texts)
        except sqlite3.OperationalError as error:
            raise ScoringError(f"Could not use {self._path}: {error}.") from error
        except sqlite3.DatabaseError:  # The file is corrupt.
            self._path.unlink()
            return self._embed_stored(texts)

    def _embed_stored(self, texts: Sequence[str]) -> Vectors:
        # Only hashes are stored, so the cache contains no participant text.
        keys = {text: hashlib.sha256(text.encode()).digest() for text in texts}
        with closing(sqlite3.connect(self._path, timeout=30)) as database:
            database.execute(_CREATE_TABLE)

            def find_row(text: str) -> tuple[bytes] | None:
                query = "select vector from vectors where key = ?"
                return database.execute(query, [keys[text]]).fetchone()

            missing_texts = [text for text in texts if not find_row(text)]
            for batch in batched(
                missing_texts, TEXTS_PER_REQUEST - 1, strict=False
            ):  # One slot is the canary's.
                vectors = self._fetch_vectors(batch)
                rows = zip(map(keys.get, batch), map(bytes, vectors), strict=True)
                with database:
                    database.executemany("insert or ignore into vectors values (?, ?)", rows)
            stored_rows = filter(None, map(find_row, texts))
            return np.stack([np.frombuffer(row[0], np.float32) for row in stored_rows])

    def _fetch_vectors(self, texts: Sequence[str]) -> Vectors:
        """Encode `texts`, and raise `ScoringError` if the endpoint's model has changed.

        An endpoint has no revision, so each request includes the canary word, whose vector is
        known.
        """
        assert self.canary is not None
        word, expected = self.canary
        vectors = self.encode([word, *texts])
        if vectors[0].shape != expected.shape or vectors[0] @ expected < MIN_CANARY_COSINE:
            raise ScoringError(
                "The embeddings endpoint no longer returns the vectors that were cached for it. "
                "Serve the earlier model again, or give the new one another name."
            )
        return vectors[1:]


def open_space(name: str) -> Space:
    """Open the space `openai:MODEL`, sending the reference vocabulary unless it is cached."""
    model = name.removeprefix(PREFIX)
    if not model:
        raise ScoringError(f"Name the model too, as in {PREFIX}text-embedding-3-small.")
    url = (os.environ.get("OPENAI_BASE_URL") or DEFAULT_URL).rstrip("/")
    encoder = ServiceEncoder(model, url)
    space = open_encoder_space(name, f"{name[:150]}@{make_cache_key(url)[:12]}", encoder)
    encoder.canary = (space.vocabulary[0], space.vectors[0])
    return space


def _create_encode_function(model: str, url: str) -> EncodeFunction:
    try:
        import openai
    except ImportError:
        raise ScoringError(
            "This space needs an extra: in Bisociate's directory, run pip install '.[openai]'."
        ) from None
    api_key = os.environ.get("OPENAI_API_KEY")
    if not api_key and url == DEFAULT_URL:
        raise ScoringError("Set OPENAI_API_KEY, or set OPENAI_BASE_URL to another endpoint.")
    # The client requires a key, although a local server does not.
    client = openai.OpenAI(base_url=url, api_key=api_key or "none", timeout=60, max_retries=4)

    def fetch_batch(texts: Sequence[str]) -> Array:
        try:
            reply = client.embeddings.create(model=model, input=[*texts], encoding_format="float")
            vectors = {item.index: item.embedding for item in reply.data}
            return np.array([vectors[row] for row in range(len(texts))], float, ndmin=2)
        # The endpoint's error messages are omitted, because they can contain the key.
        except (openai.RateLimitError, openai.InternalServerError) as error:
            raise ServiceUnavailableError(
                f"The embeddings endpoint answered {error.status_code}: it is busy, down or out "
                "of credit. Try again later."
            ) from None
        except openai.APIStatusError as error:
            raise ScoringError(
                f"The embeddings endpoint answered {error.status_code} for the model “{model}”. "
                "Check the name, OPENAI_API_KEY and OPENAI_BASE_URL."
            ) from None
        except openai.APIConnectionError as error:
            raise ServiceUnavailableError(
                "Could not reach the embeddings endpoint. Check the network and OPENAI_BASE_URL."
            ) from error
        except (openai.OpenAIError, AttributeError, KeyError, TypeError, ValueError) as error:
            raise ScoringError("The endpoint's reply is not one vector for each text.") from error

    def encode(texts: Sequence[str]) -> Array:
        batches = batched(texts, TEXTS_PER_REQUEST, strict=False)
        return np.concatenate([fetch_batch(batch) for batch in batches])

    return encode
