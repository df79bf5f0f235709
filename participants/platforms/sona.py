"""SONA: one survey code per sign-up, and a credit that the server requests."""

import re
from http.client import HTTPException
from typing import Any
from urllib.error import HTTPError
from urllib.parse import urlencode
from urllib.request import urlopen
from xml.etree import ElementTree

from django.conf import settings

from participants.platforms.base import RecruitmentPlatform
from scoring.errors import ScoringError, ServiceUnavailableError

TIMEOUT_SECONDS = 10
MAX_RESPONSE_BYTES = 100_000

_ALREADY_CREDITED = re.compile(
    r"already (been )?(received|participated|credited|granted)", re.IGNORECASE
)
# A pattern in SONA's error text, the exception to raise, and its message. The job is retried after
# a `ServiceUnavailableError`, so corrected credentials take effect without further action.
_REFUSALS = [
    (
        r"authentication|experiment.id|credit.token",
        ServiceUnavailableError,
        "SONA refused the experiment id or the credit token. Correct them in Settings.",
    ),
    (
        r"not a participant",
        ScoringError,
        "This survey code is a researcher's, from SONA's sample link. No credit is due.",
    ),
    (
        r"not eligible|no.show",
        ScoringError,
        "SONA has marked this sign-up as a no-show. Grant the credit on SONA.",
    ),
    (
        r"survey.code",
        ScoringError,
        "SONA has no sign-up with this survey code for this study. It may have been cancelled.",
    ),
]


def _find_wave_problem(wave: Any) -> str:
    is_configured = wave.study.sona_site and wave.sona_experiment_id and wave.sona_credit_token
    return "" if is_configured else f"{wave} needs the SONA site, experiment id and credit token."


def _grant_credit(wave: Any, survey_code: str) -> None:
    """Request the credit server-side, so that the credit token never reaches a participant.

    An earlier credit counts as success. Raise `ServiceUnavailableError` if a retry may succeed,
    and otherwise `ScoringError`.
    """
    credentials = {"experiment_id": wave.sona_experiment_id, "credit_token": wave.sona_credit_token}
    query = urlencode({**credentials, "survey_code": survey_code})
    origin = settings.SONA_URL.format(site=wave.study.sona_site)
    document = _fetch_document(f"{origin}/services/SonaAPI.svc/WebstudyCredit?{query}")
    errors = [text for node in document.iterfind(".//{*}Errors") for text in node.itertext()]
    error_text = " ".join(" ".join(errors).split())
    if document.findtext(".//{*}credit_status") == "G" or _ALREADY_CREDITED.search(error_text):
        return
    for pattern, error_class, message in _REFUSALS:
        if re.search(pattern, error_text, re.IGNORECASE):
            raise error_class(message)
    # The message is logged, and logs contain no recruitment id.
    detail = error_text.replace(survey_code, "…")[:300]
    reason = f"It said: {detail}" if detail else "It gave no reason."
    raise ServiceUnavailableError(f"SONA did not grant the credit. {reason}")


def _fetch_document(url: str) -> ElementTree.Element:
    """Return the API's XML response, whatever its HTTP status. Raises `ServiceUnavailableError`."""
    try:
        try:
            response = urlopen(url, timeout=TIMEOUT_SECONDS)
        except HTTPError as error:
            response = error
        with response:
            document = ElementTree.fromstring(response.read(MAX_RESPONSE_BYTES))
        if document.find(".//{*}WebstudyCreditResult") is not None:
            return document
    except ElementTree.ParseError:
        pass
    except (OSError, HTTPException) as error:
        message = "SONA could not be reached. If this lasts, check the SONA site in Settings."
        raise ServiceUnavailableError(message) from error
    raise ServiceUnavailableError(
        f"SONA's reply (HTTP {response.status}) was not a credit result. If this lasts, check "
        "the SONA site in Settings."
    )


PLATFORM = RecruitmentPlatform(
    id_parameter="id",
    link_query="id=%SURVEY_CODE%",
    required_fields=("sona_site", "sona_experiment_id", "sona_credit_token"),
    find_wave_problem=_find_wave_problem,
    grant_credit=_grant_credit,
)
