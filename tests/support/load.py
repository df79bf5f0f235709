"""Concurrent HTTP participants, for the load benchmark and the fault tests.

Like the task page, each participant resends a response until the site acknowledges it.
"""

import asyncio
import json
import random
import time
from dataclasses import dataclass, field
from uuid import uuid4

from scoring.words import get_dictionary, get_reference_vocabulary, get_roots

WORDS_PER_TRIAL = 4
RARE_WORD_FRACTION = 0.1  # Rare words are outside the vocabulary, so the model must embed them.
TIMEOUT_SECONDS = 60

_TASK_BLOCK = {
    "name": "bridges",
    "kind": "task",
    "item_set": "everyday-bridges",
    "feedback": "live",
}
DESIGN = {
    "format": 1,
    "title": "A lecture",
    "consent": "I agree.",
    "seed": 1,
    "blocks": [_TASK_BLOCK | {"selection": "shuffled"}],
}


def create_load_test_study(site):
    """Open a study of the bundled bridges (2×2 to 5×5) with the live meter; return its slug."""
    slug = f"lecture-{uuid4().hex[:8]}"
    site.evaluate(f"open_study(create_study({DESIGN!r}, {slug!r}))")
    return slug


def fetch_stored_responses(site, slug):
    """Return the trial id, words and score count of each response in the study `slug`."""
    return site.evaluate(
        f"list(Trial.objects.filter(enrolment__study__slug={slug!r}, responses__isnull=False)"
        ".values_list('pk', 'responses__words', Count('responses__scores')))",
        imports="from django.db.models import Count",
    )


@dataclass
class LoadTestResult:
    acknowledged: dict = field(default_factory=dict)  # Submitted words, by trial id.
    errors: list = field(default_factory=list)
    meter_ms: list = field(default_factory=list)
    feedback_ms: list = field(default_factory=list)


class HttpClient:
    """A minimal HTTP/1.1 client: a full one would compete with the site under test for CPU."""

    def __init__(self, port):
        self.port, self.cookies, self.streams = port, {}, None

    async def request(self, method, path, data=None):
        if self.streams is None or self.streams[0].at_eof():
            self.close()
            self.streams = await asyncio.open_connection("127.0.0.1", self.port)
        reader, writer = self.streams
        body = b"" if data is None else json.dumps(data).encode()
        cookies = "; ".join(f"{name}={value}" for name, value in self.cookies.items())
        writer.write(
            f"{method} {path} HTTP/1.1\r\nHost: 127.0.0.1:{self.port}\r\nCookie: {cookies}\r\n"
            f"X-CSRFToken: {self.cookies.get('csrftoken', '')}\r\n"
            f"Content-Type: application/json\r\nContent-Length: {len(body)}\r\n\r\n".encode()
            + body
        )
        status, *lines = (await reader.readuntil(b"\r\n\r\n")).decode().strip().split("\r\n")
        headers = {}
        for name, _, value in (line.partition(":") for line in lines):
            headers[name.lower()] = value.strip()
            if name.lower() == "set-cookie":
                self.cookies.update([value.strip().split(";")[0].split("=", 1)])
        content = await reader.readexactly(int(headers.get("content-length", 0)))
        if headers.get("connection") == "close":
            self.close()
        is_json = content and "json" in headers.get("content-type", "")
        return int(status.split()[1]), json.loads(content) if is_json else {}

    def close(self):
        if self.streams:
            self.streams[1].close()
        self.streams = None


class LoadGenerator:
    """Participants who start within two intervals, add a word in each, and submit every fourth."""

    def __init__(self, port, slug, participant_count, interval_seconds=5.0, dashboards=False):
        self.port, self.slug, self.participant_count, self.interval_seconds = (
            port,
            slug,
            participant_count,
            interval_seconds,
        )
        self.dashboards = dashboards  # Poll the rendered dashboard instead of the scores API.
        self.result, self.should_stop = LoadTestResult(), False
        self.common_words = [word for word in get_reference_vocabulary() if word.isalpha()]
        rare_words = get_dictionary().difference(self.common_words)
        self.rare_words = sorted(word for word in rare_words if word.isascii() and word.isalpha())

    def run(self, seconds):
        async def run_participants():
            self.start_time = time.monotonic()
            self.end_time = self.start_time + seconds
            await asyncio.gather(*map(self.run_participant, range(self.participant_count)))

        asyncio.run(run_participants())
        return self.result

    async def run_participant(self, index):
        rng, client = random.Random(index), HttpClient(self.port)
        next_time = self.start_time + rng.uniform(0, 2 * self.interval_seconds)
        try:
            await asyncio.sleep(next_time - time.monotonic())
            await self.send_with_retry(client, "GET", f"/s/{self.slug}/")
            await self.send_with_retry(client, "POST", f"/api/studies/{self.slug}/consent/", {})
            while trial := await self.send_with_retry(
                client, "POST", f"/api/studies/{self.slug}/trials/", {}
            ):
                for revision in range(1, WORDS_PER_TRIAL + 1):
                    next_time += self.interval_seconds
                    if next_time > self.end_time or self.should_stop:
                        return
                    await asyncio.sleep(next_time - time.monotonic())
                    # Each revision adds a word, or replaces the last if all inputs are filled.
                    retained_words = trial.get("words", [])[: trial["n"] - 1]
                    word_count = (
                        trial["n"] if revision == WORDS_PER_TRIAL else len(retained_words) + 1
                    )
                    trial["words"] = self.add_words(
                        retained_words, word_count, trial["prompts"], rng
                    )
                    await self.request_meter(client, trial, revision)
                await self.submit_response(client, trial)
        except RetryTimeoutError:
            self.result.errors.append("retries exhausted")
        finally:
            client.close()

    def add_words(self, words, word_count, targets, rng):
        while len(words) < word_count:
            word = rng.choice(
                self.rare_words if rng.random() < RARE_WORD_FRACTION else self.common_words
            )
            if not any(get_roots(word) & get_roots(other) for other in [*targets, *words]):
                words = [*words, word]
        return words

    async def request_meter(self, client, trial, revision):
        start_time = time.monotonic()
        draft = {"words": trial["words"], "revision": revision}
        body = await self.send_with_retry(client, "PUT", f"/api/trials/{trial['id']}/draft/", draft)
        self.result.meter_ms.append((time.monotonic() - start_time) * 1000)
        if not body.get("meter"):
            self.result.errors.append("no meter")

    async def submit_response(self, client, trial):
        start_time, route = time.monotonic(), f"/api/trials/{trial['id']}"
        await self.send_with_retry(client, "POST", f"{route}/response/", {"words": trial["words"]})
        self.result.acknowledged[trial["id"]] = trial["words"]
        feedback_path = (
            f"/trials/{trial['id']}/?fragment" if self.dashboards else f"{route}/scores/"
        )
        scores, delay = None, 0.04  # The same backoff as the task page.
        while scores is None:
            if time.monotonic() > start_time + TIMEOUT_SECONDS:
                raise RetryTimeoutError
            await asyncio.sleep(delay)
            scores, delay = (
                await self.send_with_retry(client, "GET", feedback_path),
                min(delay * 1.5, 3),
            )
        self.result.feedback_ms.append((time.monotonic() - start_time) * 1000)
        if scores.get("problem"):
            self.result.errors.append(scores["problem"])

    async def send_with_retry(self, client, method, path, data=None):
        """Return the JSON body, or None for a 202. Record each failed attempt as an error.

        Raise `RetryTimeoutError` on a 4xx status, or after `TIMEOUT_SECONDS`.
        """
        deadline = time.monotonic() + TIMEOUT_SECONDS
        while time.monotonic() < deadline:
            try:
                async with asyncio.timeout_at(deadline):
                    status, reply = await client.request(method, path, data)
            except OSError, EOFError:
                client.close()
                self.result.errors.append("dropped")
            else:
                if status < 400:
                    return None if status == 202 else reply
                self.result.errors.append(status)
                if status < 500:
                    break
            await asyncio.sleep(0.5)
        raise RetryTimeoutError


class RetryTimeoutError(Exception):
    """A request was rejected, or did not succeed within `TIMEOUT_SECONDS`."""
