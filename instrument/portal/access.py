"""The lookup of a trial for a participant's request."""

from uuid import UUID

from django.http import HttpRequest

from instrument.studies.services.browser_links import expire_idle_links
from instrument.trials.models import Trial
from instrument.trials.selectors import find_browser_trial
from participants.browsers import get_browser_digest


def find_trial_and_expire_links(request: HttpRequest, trial_id: UUID) -> Trial | None:
    """Return the requesting browser's trial or None, after expiring its enrolment's idle links."""
    trial = find_browser_trial(request, trial_id)
    if trial and expire_idle_links(trial.enrolment, get_browser_digest(request)):
        trial.refresh_from_db(fields=["browser"])
    return trial
