"""Requests to OpenAI-compatible chat endpoints, with a log that prevents repeated requests."""

import json
import os
import re
import threading
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from tqdm import tqdm

from scoring.errors import ScoringError

if TYPE_CHECKING:
    from openai import OpenAI

# Excludes userinfo and a query string, either of which could leak a secret into the log.
BASE_URL = re.compile(r"https?://([\w.-]+|\[[\da-fA-F:]+\])(:\d{1,5})?(/[^\s?#]*)?", re.ASCII)
MAX_CONCURRENT_REQUESTS = 4
MAX_RETRIES = 5  # The client backs off, and obeys Retry-After, on 429, 5xx and lost connections.


@dataclass(frozen=True)
class Judge:
    """A model and the base URL of its endpoint."""

    model: str
    url: str
    key_variable: str = ""  # Per judge, so that a key is never sent to another judge's server.


class Request(NamedTuple):
    """The parameters that determine a reply, and the key of the reply log."""

    url: str
    model: str
    temperature: float | None
    prompt: str
    repeat: int


class ReplyLog:
    """A JSON Lines file of requests and replies. Opening it removes an incomplete last line."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.replies: dict[Request, str] = {}
        self._lock = threading.Lock()
        try:
            with path.open("a+b") as file:
                file.seek(0)
                # A killed process can leave an incomplete line.
                lines = [line for line in file if line.endswith(b"\n")]
                for record in map(json.loads, lines):
                    request = Request(*(record[name] for name in Request._fields))
                    self.replies[request] = record["reply"]
                file.truncate(sum(map(len, lines)))
        except (OSError, ValueError, KeyError, TypeError) as error:
            raise ScoringError(f"Cannot use {path} as a log of replies: {error}") from error

    def add_reply(self, request: Request, reply: str) -> None:
        """Append `reply` to the file and to `replies`. Thread-safe."""
        with self._lock, self.path.open("a", encoding="utf-8") as file:
            file.write(json.dumps({**request._asdict(), "reply": reply}) + "\n")
            self.replies[request] = reply


def create_client(judge: Judge) -> OpenAI:
    """Return a client for `judge` without sending a request; raise if its URL or key is invalid."""
    if not BASE_URL.fullmatch(judge.url):
        raise ScoringError(
            f"The address of {judge.model} must look like https://HOST/v1, with no password or key."
        )
    if judge.key_variable and not os.environ.get(judge.key_variable):
        # The message omits `key_variable`, in case the user passed the key itself.
        raise ScoringError(
            f"The environment variable named for the key of {judge.model} is not set. "
            "Give the variable's name, not the key."
        )
    try:
        from openai import OpenAI
    except ImportError as error:
        raise ScoringError(
            "Judges need an extra: in Bisociate's directory, run pip install '.[openai]'."
        ) from error
    key = os.environ[judge.key_variable] if judge.key_variable else "none"
    # The client would send OPENAI_ORG_ID, OPENAI_CUSTOM_HEADERS and the like to any server.
    hidden = {name: os.environ.pop(name) for name in list(os.environ) if name.startswith("OPENAI_")}
    try:
        return OpenAI(base_url=judge.url, api_key=key, max_retries=MAX_RETRIES)
    finally:
        os.environ.update(hidden)


def fetch_replies(client: OpenAI, requests: Sequence[Request], log: ReplyLog) -> list[str]:
    """Return one judge's reply to each request, sending only those that are not in `log`.

    A response that is not a chat completion gives an empty reply, which is not logged, so a later
    run repeats its request.
    """

    def fetch_reply(request: Request) -> None:
        if (reply := _request_completion(client, request)) is not None:
            log.add_reply(request, reply)

    model = requests[0].model
    missing = [request for request in requests if request not in log.replies]
    with ThreadPoolExecutor(MAX_CONCURRENT_REQUESTS) as pool:
        # An error or Ctrl-C closes `map`, which cancels the requests that have not started.
        fetched = pool.map(fetch_reply, missing)
        for _ in tqdm(fetched, model, len(requests), initial=len(requests) - len(missing)):
            pass
    if not any(request in log.replies for request in requests):
        raise ScoringError(f"The server of {model} sent no chat completions. Check its address.")
    return [log.replies.get(request, "") for request in requests]


def _request_completion(client: OpenAI, request: Request) -> str | None:
    """Return the reply to `request`, or None if the response is not a chat completion."""
    from openai import APIError

    try:
        response = client.chat.completions.with_raw_response.create(
            model=request.model,
            messages=[{"role": "user", "content": request.prompt}],
            extra_body={} if request.temperature is None else {"temperature": request.temperature},
        )
    except APIError as error:
        cause = " ".join(str(error).split())[:300].rstrip(".")
        raise ScoringError(
            f"{request.model} did not answer: {cause}. "
            "The replies so far are kept, and the same command carries on from them."
        ) from error
    try:
        content = json.loads(response.content)["choices"][0]["message"]["content"]
    except ValueError, LookupError, TypeError:
        return None
    return content if isinstance(content, str) else ""
