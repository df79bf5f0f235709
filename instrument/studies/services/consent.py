"""Consent form versions and participants' consent."""

from django.db.models import QuerySet

from instrument.infrastructure.database import compile_select_once
from instrument.studies.models import Enrolment, Study
from participants.models import Consent, ConsentForm


def revise_consent(study: Study, text: str) -> None:
    """Replace the consent form of `study` if `text` differs, so that participants consent again.

    The version number increases only if the study has opened or the old form has a consent.
    """
    text = "\n".join(text.strip().splitlines())
    current = study.consent_form
    if current is None or current.text != text:
        is_in_use = current is not None and (study.is_frozen or current.consents.exists())
        version = current.version + is_in_use if current else 1
        study.consent_form = ConsentForm.objects.create(version=version, text=text)
        study.save(update_fields=["consent_form"])


def has_consented(enrolment: Enrolment) -> bool:
    """Return whether the participant has consented to the study's current form."""
    return enrolment.study.consent_form_id in _list_consented_form_ids(enrolment.participant_id)


@compile_select_once
def _list_consented_form_ids(participant_id: int) -> QuerySet[Consent, int]:
    return Consent.objects.filter(participant=participant_id).values_list("form", flat=True)


def record_consent(enrolment: Enrolment) -> None:
    """Record the participant's consent to the study's current form. Idempotent."""
    consent = Consent(participant=enrolment.participant, form=enrolment.study.consent_form)
    Consent.objects.bulk_create([consent], ignore_conflicts=True)  # Keeps an earlier consent.
