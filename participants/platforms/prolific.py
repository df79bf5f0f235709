"""Prolific: one id per person, and a completion code that the participant submits."""

from typing import Any
from urllib.parse import urlencode

from django.conf import settings

from participants.platforms.base import RecruitmentPlatform


def _find_wave_problem(wave: Any) -> str:
    if not wave.completed_code:
        return f"{wave} needs its Prolific completion code and stopped code."
    if not wave.stopped_code:
        return f"{wave} needs a stopped code: a second Prolific code, for those who stop early."
    return ""


def _build_completion_url(code: str) -> str:
    """Return the URL that submits the completion `code` to Prolific."""
    return f"{settings.PROLIFIC_COMPLETION_URL}?{urlencode({'cc': code})}"


PLATFORM = RecruitmentPlatform(
    id_parameter="PROLIFIC_PID",
    link_query="PROLIFIC_PID={{%PROLIFIC_PID%}}&STUDY_ID={{%STUDY_ID%}}&SESSION_ID={{%SESSION_ID%}}",
    has_global_ids=True,
    review_code="NOCODE",
    required_fields=("completed_code", "stopped_code"),
    find_wave_problem=_find_wave_problem,
    build_completion_url=_build_completion_url,
)
