"""Tests of SONA credit against a local mock server."""

import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from urllib.parse import parse_qs, urlsplit

import pytest
from django.utils import timezone

from instrument.jobs.models import Job
from instrument.studies.models import Payment
from instrument.studies.services.lifecycle import open_study
from tests.support.site import find_free_port
from tests.support.studies import create_test_study, enrol, run_jobs

RESPONSE_TEMPLATE = """<WebstudyCreditResponse xmlns="http://tempuri.org/">
<WebstudyCreditResult xmlns:a="http://schemas.datacontract.org/2004/07/emsdotnet.sonasystems">
{}</WebstudyCreditResult></WebstudyCreditResponse>"""
GRANTED = RESPONSE_TEMPLATE.format(
    "<a:Errors/><a:Result><a:credit_status>G</a:credit_status></a:Result>"
)


def build_refusal(text):
    return RESPONSE_TEMPLATE.format(f"<a:Errors><string>{text}</string></a:Errors><a:Result/>")


@pytest.fixture
def sona(settings):
    """Yield a server that sends its `responses` in turn, and records its `requests`."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            server.requests.append(urlsplit(self.path))
            status, body = server.responses.pop(0)
            self.send_response(status)
            self.end_headers()
            self.wfile.write(body.encode())

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.requests, server.responses = [], []
        settings.SONA_URL = f"http://127.0.0.1:{server.server_port}/{{site}}"
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture
def attempt_credit(db):
    """Complete a SONA study, and return a function that runs and returns its credit job."""
    study = create_test_study(platform="sona", is_open=False)
    study.sona_site = "lab"
    study.save()
    study.waves.update(sona_experiment_id=7, sona_credit_token="s3cret")
    open_study(study)
    enrol(study, "id=1234").answer()

    def run_credit_job():
        Job.objects.update(due_at=timezone.now())
        run_jobs()
        return Payment.objects.get().credit_job

    return run_credit_job


def test_grant_credit_is_retried_until_granted(sona, attempt_credit):
    sona.responses += [(500, ""), (200, build_refusal("Authentication failed.")), (200, GRANTED)]
    assert [attempt_credit().status for _ in range(3)] == ["pending", "pending", "done"]
    assert sona.requests[-1].path == "/lab/services/SonaAPI.svc/WebstudyCredit"
    assert parse_qs(sona.requests[-1].query) == {
        "experiment_id": ["7"],
        "credit_token": ["s3cret"],
        "survey_code": ["1234"],
    }


@pytest.mark.parametrize(
    ("http_status", "text"),
    [
        (200, "You have already received credit for this study."),
        (400, "You have already participated in this study."),
    ],
)
def test_grant_credit_treats_earlier_credit_as_success(sona, attempt_credit, http_status, text):
    sona.responses.append((http_status, build_refusal(text)))
    job = attempt_credit()
    assert (job.status, job.error) == ("done", "")


@pytest.mark.parametrize(
    ("body", "status", "message"),
    [
        (build_refusal("Invalid experiment_id or credit_token."), "pending", "SONA refused the"),
        (build_refusal("Invalid survey_code. ## 1234"), "failed", "SONA has no sign-up"),
        (build_refusal("You are not eligible to participate."), "failed", "SONA has marked"),
        (build_refusal("No credit given because you are not a participant"), "failed", "This"),
        (build_refusal("Grant error. ## 1234"), "pending", "SONA did not grant the credit. It"),
        ("<html><p>Already received</html>", "pending", "SONA's reply (HTTP 200) was not"),
    ],
    ids=["credentials", "survey_code", "no_show", "researcher", "other", "not_xml"],
)
def test_grant_credit_reports_refusal_plainly(sona, attempt_credit, body, status, message):
    sona.responses.append((200, body))
    job = attempt_credit()
    assert (job.status, job.error[: len(message)]) == (status, message)
    assert "1234" not in job.error


def test_grant_credit_reports_unreachable_server_plainly(settings, attempt_credit):
    settings.SONA_URL = f"http://127.0.0.1:{find_free_port()}"
    job = attempt_credit()
    assert (job.status, job.error[:26]) == ("pending", "SONA could not be reached.")
