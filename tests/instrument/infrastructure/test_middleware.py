"""Tests of request limits, error responses, the login lockout, logging and system checks."""

import logging
import subprocess
import sys

import pytest
from axes.models import AccessAttempt
from django.core.cache import cache
from django.core.files.uploadedfile import SimpleUploadedFile
from django.db import OperationalError
from django.db.models import F
from django.test import Client

from instrument.infrastructure.cache import RedisOrMemoryCache
from instrument.infrastructure.logging import RedactingFormatter
from instrument.portal.api import base
from instrument.trials.models import Response
from tests.support.site import ROOT, Site, find_free_port
from tests.support.studies import create_test_study, enrol

pytestmark = pytest.mark.django_db


def make_failing_stub(error):
    def raise_error(*arguments, **options):
        raise error

    return raise_error


def test_oversized_or_deeply_nested_body_is_rejected():
    participant = enrol(create_test_study())
    trial = participant.start().json()
    response = participant.submit(trial, ["x" * 2_500_000])
    assert (response.status_code, response.json()["code"]) == (413, "too_large")
    assert len(response.wsgi_request.META["wsgi.input"]) == 0  # An unread body causes a 502.
    url = f"/api/trials/{trial['id']}/response/"
    assert participant.client.post(url, "[" * 100_000, "application/json").status_code == 400
    for words in (["wave"] * 201, ["x" * 2001]):
        assert "no more than" in participant.save_draft(trial, words).text
    assert participant.submit(trial, ["wave", "whale"]).status_code == 201


def test_large_upload_requires_staff_user(client, admin_client, settings):
    def upload_file(uploader):
        file = SimpleUploadedFile("answers.csv", b"x" * 3_000_000)
        return uploader.post("/admin/", {"source": file}).status_code

    assert (upload_file(client), upload_file(admin_client)) == (413, 200)
    settings.MAX_UPLOAD_BYTES = 2_900_000
    assert upload_file(admin_client) == 413


def test_throttle_exempts_submission_and_other_browsers(monkeypatch):
    monkeypatch.setattr(base.BrowserThrottle, "rate", "2/min")
    monkeypatch.setattr(base._LocalRateThrottle, "rate", "3/min")
    study = create_test_study()
    throttled = enrol(study)
    trial = throttled.start().json()
    responses = [throttled.save_draft(trial, ["wave"]) for _ in range(6)]
    assert (responses[0].status_code, responses[-1].status_code) == (200, 429)
    assert int(responses[-1]["Retry-After"]) > 0
    assert throttled.submit(trial, ["wave", "whale"]).status_code == 201
    for _ in range(6):
        enrol(study).answer()
    cache.clear()


def test_database_error_returns_503_and_allows_retry(monkeypatch):
    participant = enrol(create_test_study())
    trial = participant.start().json()
    with monkeypatch.context() as patch:
        patch.setattr(
            "instrument.trials.services.responses.enqueue",
            make_failing_stub(OperationalError("full")),
        )
        response = participant.submit(trial, ["wave", "whale"])
    assert (response.status_code, response["Retry-After"]) == (503, "2")
    assert not Response.objects.exists()
    assert participant.submit(trial, ["wave", "whale"]).status_code == 201


def test_cache_falls_back_to_memory_without_redis():
    backend = RedisOrMemoryCache(f"redis://127.0.0.1:{find_free_port()}/0", {})
    backend.set("word", "wave")
    assert backend.get("word") == "wave"
    assert backend.get_or_set("count", 1) == 1
    assert backend.incr("count") == 2


def test_lockout_behind_proxy_is_per_client_and_stores_no_address(settings, admin_user):
    settings.PUBLIC_URL = "https://study.test"

    def sign_in(forwarded, password):
        form = {"username": "admin", "password": password}
        return Client(HTTP_X_FORWARDED_FOR=forwarded).post("/admin/login/", form).status_code

    for attempt in range(5):
        sign_in(f"198.51.100.{attempt}, 192.0.2.1", "wrong")
    assert "192.0.2.1" not in str(AccessAttempt.objects.values().get())
    assert sign_in("192.0.2.1", "password") == 429
    assert sign_in("192.0.2.2", "password") == 302
    locked = Client(HTTP_X_FORWARDED_FOR="192.0.2.1").post(
        "/admin/login/", {"username": "admin", "password": "wrong"}
    )
    assert "up to 15 minutes" in locked.text
    for status in (429, 302):  # An attempt during the lockout does not extend it.
        AccessAttempt.objects.update(
            attempt_time=F("attempt_time") - settings.AXES_COOLOFF_TIME / 2
        )
        assert sign_in("192.0.2.1", "password") == status


def test_log_contains_route_and_traceback_but_no_request_data(monkeypatch, caplog):
    participant = enrol(create_test_study())
    trial = participant.start().json()
    error = KeyError("marmalade")
    error.__cause__ = ValueError("marmalade")
    monkeypatch.setattr("instrument.trials.services.responses.enqueue", make_failing_stub(error))
    participant.client.raise_request_exception = False
    assert participant.submit(trial, ["marmalade", "whale"]).status_code == 500
    Client(HTTP_HOST="192.0.2.9").get("/health?PROLIFIC_PID=marmalade")
    logging.getLogger("waitress").error("Exception while serving /rate/marmalade/")
    log = "\n".join(map(RedactingFormatter().format, caplog.records))
    for expected in ["500 at /api/trials/<uuid:trial_id>/response/", "responses.py", "KeyError"]:
        assert expected in log
    for secret in ["marmalade", trial["id"], "192.0.2.9"]:
        assert secret not in log


def run_command(tmp_path, *arguments, **environment):
    command = [sys.executable, "manage.py", *arguments]
    environment = Site(tmp_path, **environment).environment
    return subprocess.run(command, cwd=ROOT, env=environment, capture_output=True, text=True)


def test_deploy_check_passes_with_public_url(tmp_path):
    process = run_command(tmp_path, "check", "--deploy", BISOCIATE_URL="https://study.example.edu/")
    assert "no issues" in process.stdout, process.stderr


def test_invalid_settings_stop_prepare_with_hints(tmp_path):
    process = run_command(
        tmp_path,
        "prepare",
        BISOCIATE_URL="study.example.edu",
        CELERY_BROKER_URL="localhost",
        BISOCIATE_SPACES="nowhere",
    )
    assert process.returncode == 1
    assert process.stderr.count("HINT") == 3
    assert "Traceback" not in process.stderr
