"""Deleting a closed study's recruitment ids, or the study with everything stored for it."""

from itertools import batched
from typing import Any

from django.core.exceptions import ValidationError
from django.db import transaction
from django.dispatch import Signal
from django.utils import timezone

from instrument.jobs.models import Job
from instrument.jobs.services import enqueue
from instrument.studies.models import AuditEntry, Enrolment, Payment, Study
from instrument.studies.services.payments import delete_payments
from instrument.studies.services.withdrawal import enqueue_log_truncation, erase_enrolments
from participants.models import ConsentForm, Participant

MAX_SYNCHRONOUS_ENROLMENTS = 5
PARTICIPANTS_PER_BATCH = 5

# Each is sent with `study` inside the transaction, before the change.
pre_forget_ids = Signal()
pre_delete_study = Signal()


def has_participant_records(study: Study) -> bool:
    """Return whether `study` has a real enrolment, an erasure or a payment."""
    payments = Payment.objects.filter(wave__study=study)
    records = study.enrolments.filter_counted(), study.erasures, payments
    return any(queryset.exists() for queryset in records)


def can_delete_study(study: Study) -> bool:
    """Return whether `study` is a closed research study, or an idle one without participants."""
    if study.purpose != Study.Purpose.RESEARCH or study.state == Study.State.OPEN:
        return False
    return study.state == Study.State.CLOSED or not has_participant_records(study)


@transaction.atomic
def forget_recruitment_ids(study: Study, user: Any = None) -> None:
    """Delete the recruitment ids and payments of `study`, which can then never open again.

    Idempotent. Raises `ValidationError` unless the study is closed.
    """
    study = _lock_and_reload(study)
    if study.state != Study.State.CLOSED:
        raise ValidationError("Close the study before you forget its recruitment ids.")
    if study.ids_forgotten_at:
        return
    pre_forget_ids.send(Study, study=study)
    id_count, payment_count = _delete_recruitment_ids(study)
    study.ids_forgotten_at = timezone.now()
    study.save(update_fields=["ids_forgotten_at"])
    action = f"Forgot the recruitment ids ({id_count}) and payment records ({payment_count})."
    study.audit_entries.create(user=user, action=action)
    enqueue_log_truncation()


def delete_study(study: Study, user: Any = None) -> None:
    """Log the deletion of `study` and hide it. Delete its rows now, or in a job if they are many.

    Raises `ValidationError` unless `can_delete_study`.
    """
    with transaction.atomic():
        study = _lock_and_reload(study)
        if not can_delete_study(study):
            raise ValidationError("Close the study before you delete it.")
        if not study.deleted_at:
            pre_delete_study.send(Study, study=study)
            count = study.enrolments.filter_counted().count()
            action = f"Deleted the study {study.slug} and its participants ({count})."
            AuditEntry.objects.create(study=None, user=user, action=action)
        # The ids go first, so that the erasures request no credit.
        _delete_recruitment_ids(study)
        Job.objects.filter(arguments__study_id=study.pk).delete()  # Stops a running simulation.
        study.deleted_at = timezone.now()
        study.save(update_fields=["deleted_at"])
        if study.enrolments.count() > MAX_SYNCHRONOUS_ENROLMENTS:
            enqueue("purge_study", study_id=study.pk)
        else:
            purge_study(study)


def purge_study(study: Study) -> None:
    """Delete every row and file of `study`, in short transactions. It can be resumed."""
    forms = ConsentForm.objects.filter(consents__participant__enrolment__study=study)
    form_ids = set(filter(None, [study.consent_form_id, *forms.values_list("pk", flat=True)]))
    simulated = Participant.objects.filter(enrolment__study=study, kind=Participant.Kind.SIMULATED)
    for batch in batched(
        simulated.values_list("pk", flat=True), PARTICIPANTS_PER_BATCH, strict=False
    ):
        Participant.objects.filter(pk__in=batch).delete()
    erase_enrolments(Enrolment.objects.filter(study=study))
    with transaction.atomic():
        study.delete()
        ConsentForm.objects.filter(pk__in=form_ids).delete()
        enqueue_log_truncation()


def _lock_and_reload(study: Study) -> Study:
    return Study.objects.select_for_update(no_key=True).defer("frozen_design").get(pk=study.pk)


def _delete_recruitment_ids(study: Study) -> tuple[int, int]:
    """Clear the participants' ids and delete the payments of `study`. Return both counts."""
    recruited = Participant.objects.filter(enrolment__study=study).exclude(recruitment_id="")
    return recruited.update(recruitment_id=""), delete_payments(study)
