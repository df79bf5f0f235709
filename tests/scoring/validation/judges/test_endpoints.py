import os
from itertools import chain, repeat

import pytest

from scoring.errors import ScoringError
from scoring.validation.judges import endpoints
from scoring.validation.judges.endpoints import Judge, ReplyLog, Request

PROMPTS = [f"question {number}" for number in range(20)]


@pytest.fixture
def run_judge(server, tmp_path):
    """Return a function that fetches with a new client; the server sends `first`, then echoes."""

    def run_judge(first=(), prompts=PROMPTS, key_variable="", temperature=None):
        answers = chain(first, repeat(...))
        server.answer = lambda _, prompt: prompt if (answer := next(answers)) is ... else answer
        server.requests.clear()
        requests = [Request(server.url, "model", temperature, prompt, 0) for prompt in prompts]
        with endpoints.create_client(Judge("model", server.url, key_variable)) as client:
            return endpoints.fetch_replies(client, requests, ReplyLog(tmp_path / "replies.jsonl"))

    return run_judge


def test_rate_limits_and_server_errors_are_retried(run_judge, server):
    assert run_judge([429, 500, 429, 503]) == PROMPTS
    assert len(server.requests) == len(PROMPTS) + 4


def test_failed_run_resumes_without_repeating_requests(run_judge, server):
    with pytest.raises(ScoringError, match=r"500.*Not now.*carries on"):
        run_judge(chain([...] * 7, repeat(500)))
    assert run_judge() == PROMPTS
    assert len(server.requests) == len(PROMPTS) - 7
    assert run_judge() == PROMPTS
    assert not server.requests


def test_truncated_log_line_repeats_one_request(run_judge, server, tmp_path):
    run_judge()
    log = tmp_path / "replies.jsonl"
    log.write_bytes(log.read_bytes()[:-10])
    assert run_judge() == PROMPTS
    assert len(server.requests) == 1
    assert len(ReplyLog(log).replies) == len(PROMPTS)


def test_invalid_log_file_is_not_modified(run_judge, tmp_path):
    (tmp_path / "replies.jsonl").write_text("my notes\nmore")
    with pytest.raises(ScoringError, match=r"replies\.jsonl"):
        run_judge()
    assert (tmp_path / "replies.jsonl").read_text() == "my notes\nmore"


def test_different_temperature_sends_new_requests(run_judge, server):
    run_judge()
    assert "temperature" not in server.requests[0]
    run_judge(temperature=0.0)
    assert [request["temperature"] for request in server.requests] == [0] * len(PROMPTS)


def test_malformed_response_is_empty_and_retried_later(run_judge, server):
    assert run_judge([b"<html>", b"[]", b'{"choices": []}', None]).count("") == 4
    assert run_judge().count("") == 1  # A completion without content is logged as a reply.
    assert len(server.requests) == 3


def test_non_chat_endpoint_raises_error(run_judge):
    with pytest.raises(ScoringError, match="Check its address"):
        run_judge(repeat(b"<html>"))


def test_rejected_key_stops_run_early(run_judge, server):
    with pytest.raises(ScoringError, match="401"):
        run_judge(repeat(401), prompts=[str(number) for number in range(1000)])
    assert len(server.requests) < 100


def test_only_named_key_is_sent_and_never_logged(run_judge, server, monkeypatch, tmp_path):
    monkeypatch.setenv("OPENAI_API_KEY", "for-another-service")
    monkeypatch.setenv("LAB_KEY", "for-this-one")
    run_judge(prompts=["one"])
    assert server.requests[0]["key"] == "Bearer none"
    run_judge(prompts=["two"], key_variable="LAB_KEY")
    assert server.requests[0]["key"] == "Bearer for-this-one"
    assert "for-this-one" not in (tmp_path / "replies.jsonl").read_text()


@pytest.mark.parametrize(
    "variable", ["OPENAI_ORG_ID", "OPENAI_PROJECT_ID", "OPENAI_CUSTOM_HEADERS", "OPENAI_ADMIN_KEY"]
)
def test_other_openai_variables_are_not_sent(run_judge, server, monkeypatch, variable):
    monkeypatch.setenv(variable, "X-Lab: marmalade")
    run_judge(prompts=["one"])
    assert "marmalade" not in server.last_headers
    assert os.environ[variable] == "X-Lab: marmalade"


def test_url_with_password_is_rejected(server):
    with pytest.raises(ScoringError, match="no password"):
        endpoints.create_client(Judge("model", server.url.replace("//", "//user:secret@")))


def test_key_passed_as_variable_name_is_not_printed(run_judge):
    with pytest.raises(ScoringError, match="not set") as caught:
        run_judge(key_variable="sk-secret")
    assert "sk-secret" not in str(caught.value)
