import threading
from base64 import urlsafe_b64encode
from concurrent.futures import ThreadPoolExecutor
from copy import deepcopy
from datetime import timedelta

import pytest
from cryptography.fernet import Fernet, InvalidToken
from django.contrib.auth.models import User
from django.core.files.uploadedfile import SimpleUploadedFile
from django.db import OperationalError, connection
from django.db.models import F
from django.test import Client
from rest_framework.authtoken.models import Token

from instrument.infrastructure.idempotency import services
from instrument.infrastructure.idempotency.models import Submission
from instrument.scorer.admin import tokens
from instrument.scorer.models import Upload

TOKEN_URL = "/admin/scorer/apitoken/"
PASSWORD = "correct horse battery"


@pytest.fixture
def client(db):
    client = Client(enforce_csrf_checks=True)
    client.force_login(User.objects.create_superuser("ada", password=PASSWORD))
    return client


def load_form(client, url=TOKEN_URL, **values):
    return {"csrfmiddlewaretoken": str(client.get(url).context["csrf_token"]), **values}


def copy_client(client):
    """Return a client with the cookies of `client`, which never sees its later responses."""
    copy = Client(enforce_csrf_checks=True)
    copy.cookies = deepcopy(client.cookies)
    return copy


def age_submissions(age):
    Submission.objects.update(created_at=F("created_at") - age - timedelta(seconds=1))


def raise_database_error(*args):
    raise OperationalError("database is locked")


def test_repeated_post_gets_the_first_response(client):
    form = load_form(client)
    first, second = client.post(TOKEN_URL, form), client.post(TOKEN_URL, form)
    assert Token.objects.get().key in first.text
    assert (second.content, second.headers) == (first.content, first.headers)


def test_same_values_from_a_new_page_run_again(client):
    keys = {client.post(TOKEN_URL, load_form(client)).context["new_key"] for _ in range(2)}
    assert len(keys) == 2


def test_another_file_from_the_same_page_runs_again(client):
    url = "/admin/scorer/upload/add/"
    form = load_form(client, url, task="rat", space="minilm", result_format="csv")
    contents = [b"cues,response\na/b/c,one\n", b"cues,response\na/b/c,two\n"]
    for content in [*contents, *contents]:
        client.post(url, form | {"source": SimpleUploadedFile("answers.csv", content)})
    assert sorted(upload.source.read() for upload in Upload.objects.all()) == contents


@pytest.mark.django_db(transaction=True)
def test_concurrent_repeat_waits_for_the_first_response(client, monkeypatch):
    is_waiting, apply_form, sleep = threading.Event(), tokens._apply_token_form, services.time.sleep
    monkeypatch.setattr(services.time, "sleep", lambda seconds: (is_waiting.set(), sleep(seconds)))
    monkeypatch.setattr(
        tokens, "_apply_token_form", lambda *args: is_waiting.wait(20) and apply_form(*args)
    )
    form = load_form(client)

    def post_form(_):
        try:
            return copy_client(client).post(TOKEN_URL, form).text
        finally:
            connection.close()

    with ThreadPoolExecutor(3) as executor:
        pages = list(executor.map(post_form, range(3)))
    assert [Token.objects.get().key in page for page in pages] == [True] * 3


@pytest.mark.parametrize("receives_first_response", [True, False])
def test_repeated_login_signs_in(client, receives_first_response):
    client.logout()
    form = load_form(client, "/admin/login/", username="ada", password=PASSWORD, next="/admin/")
    (client if receives_first_response else copy_client(client)).post("/admin/login/", form)
    assert client.post("/admin/login/", form)["Location"] == "/admin/"
    assert client.get(TOKEN_URL).status_code == 200
    assert client.cookies["sessionid"]["httponly"]


def test_repeated_password_change_keeps_the_session(client):
    url, new = "/admin/password_change/", "another long phrase"
    form = load_form(client, url, old_password=PASSWORD, new_password1=new, new_password2=new)
    copy_client(client).post(url, form)
    assert client.post(url, form)["Location"] == f"{url}done/"
    assert client.get(TOKEN_URL).status_code == 200


def test_response_is_not_replayed_after_logout_or_to_another_browser(client):
    form = load_form(client)
    key = client.post(TOKEN_URL, form).context["new_key"]
    client.post("/admin/logout/", load_form(client))
    for browser in (client, Client()):
        response = browser.post(TOKEN_URL, form)
        assert (response.status_code, key in response.text) == (409, False)


def test_stored_row_does_not_decrypt_without_the_request(client):
    client.post(TOKEN_URL, load_form(client))
    submission = Submission.objects.get()
    row_key = urlsafe_b64encode(bytes.fromhex(submission.key))
    assert Token.objects.get().key.encode() not in bytes(submission.encrypted_response)
    with pytest.raises(InvalidToken):
        Fernet(row_key).decrypt(bytes(submission.encrypted_response))


def test_failed_request_can_be_retried(client, monkeypatch):
    form = load_form(client)
    with monkeypatch.context() as patch:
        patch.setattr(tokens, "_apply_token_form", raise_database_error)
        assert client.post(TOKEN_URL, form).status_code == 503
    assert client.post(TOKEN_URL, form).context["new_key"] == Token.objects.get().key


def test_unavailable_database_gives_503(client, monkeypatch):
    monkeypatch.setattr(services.SubmissionStore, "claim_or_wait", raise_database_error)
    assert client.post(TOKEN_URL, load_form(client)).status_code == 503


def test_interrupted_request_is_not_run_again(client, monkeypatch):
    monkeypatch.setattr(services.SubmissionStore, "save_response", raise_database_error)
    form = load_form(client)
    key = client.post(TOKEN_URL, form).context["new_key"]
    age_submissions(services.WAIT_TIMEOUT)
    response = client.post(TOKEN_URL, form)
    assert (response.status_code, "already sent" in response.text) == (409, True)
    assert Token.objects.get().key == key


def test_expired_submissions_are_deleted(client):
    client.post(TOKEN_URL, load_form(client))
    expired_key = Submission.objects.get().key
    age_submissions(services.RETENTION)
    client.post(TOKEN_URL, load_form(client))
    assert Submission.objects.get().key != expired_key
