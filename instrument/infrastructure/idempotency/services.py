"""Claim a submission, and store and load its encrypted response."""

import hashlib
import json
import time
import zlib
from base64 import urlsafe_b64encode
from datetime import timedelta
from typing import Any

from cryptography.fernet import Fernet
from django.conf import settings
from django.http import HttpRequest, HttpResponse
from django.utils import timezone
from django.utils.crypto import salted_hmac

from instrument.infrastructure.idempotency.models import Submission

RETENTION = timedelta(days=1)
WAIT_TIMEOUT = timedelta(seconds=60)
POLL_INTERVAL_SECONDS = 0.05


class SubmissionStore:
    """The stored state of the submission that `request` is, or repeats.

    Django masks the CSRF token differently on each page that it renders. Two requests therefore
    have the same URL, fields and files only if one page sent both.
    """

    def __init__(self, request: HttpRequest) -> None:
        fingerprint = _compute_fingerprint(request)
        self.key = _derive_key("lookup", fingerprint).hex()
        self.cipher = Fernet(urlsafe_b64encode(_derive_key("encryption", fingerprint)))
        names = [settings.SESSION_COOKIE_NAME, settings.CSRF_COOKIE_NAME]
        self.credentials = {name: request.COOKIES.get(name, "") for name in names}

    def claim_or_wait(self) -> Submission | None:
        """Claim the submission and return None, or return the row of the request that has.

        Wait until that request finishes or is `WAIT_TIMEOUT` old. If it fails, take its claim.
        """
        Submission.objects.filter(created_at__lt=timezone.now() - RETENTION).delete()
        while True:
            submission, is_new = Submission.objects.get_or_create(key=self.key)
            if is_new:
                return None
            age = abs(timezone.now() - submission.created_at)  # The clock may be set back.
            if submission.encrypted_response is not None or age >= WAIT_TIMEOUT:
                return submission
            time.sleep(POLL_INTERVAL_SECONDS)

    def release_claim(self) -> None:
        """Delete the claim, so that a repeated request runs the view again."""
        Submission.objects.filter(key=self.key).delete()

    def save_response(self, response: HttpResponse) -> None:
        """Store `response`, with the session and CSRF cookies from before and after it."""
        new_credentials = {
            name: response.cookies[name].value if name in response.cookies else value
            for name, value in self.credentials.items()
        }
        record = {
            "credentials": [self.credentials, new_credentials],
            "status": response.status_code,
            "headers": dict(response.headers),
            "cookies": [cookie.OutputString() for cookie in response.cookies.values()],
            "content": response.content.decode("latin-1"),
        }
        ciphertext = self.cipher.encrypt(zlib.compress(json.dumps(record).encode()))
        Submission.objects.filter(key=self.key).update(encrypted_response=ciphertext)

    def load_response(self, submission: Submission) -> HttpResponse | None:
        """Return the stored response; None if there is none, or if it is another session's."""
        if submission.encrypted_response is None:
            return None
        plaintext = self.cipher.decrypt(bytes(submission.encrypted_response))
        record = json.loads(zlib.decompress(plaintext))
        if self.credentials not in record["credentials"]:
            return None
        content = record["content"].encode("latin-1")
        response = HttpResponse(content, status=record["status"], headers=record["headers"])
        for cookie in record["cookies"]:
            response.cookies.load(cookie)
        return response


def _compute_fingerprint(request: HttpRequest) -> str:
    """Return the URL, the fields and the digests of the files of `request`, as JSON."""
    files: list[Any] = []
    for name, uploads in request.FILES.lists():
        for upload in uploads:
            digest = hashlib.sha256()
            for chunk in upload.chunks():
                digest.update(chunk)
            upload.seek(0)
            files.append([name, upload.name, digest.hexdigest()])
    return json.dumps([request.get_full_path(), sorted(request.POST.lists()), files])


def _derive_key(purpose: str, fingerprint: str) -> bytes:
    return salted_hmac(f"idempotency.{purpose}", fingerprint, algorithm="sha256").digest()
