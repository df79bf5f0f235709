"""Payment records for participants recruited through a platform."""

from django.db.models import Q

from instrument.jobs.models import Job
from instrument.jobs.services import enqueue
from instrument.studies.models import Enrolment, Payment, Study
from participants.platforms import PLATFORMS


def record_payment(enrolment: Enrolment, outcome: str) -> None:
    """Record at most one payment per recruitment id and wave, and enqueue any platform credit."""
    recruitment_id = enrolment.participant.recruitment_id
    if not (recruitment_id and enrolment.is_real):
        return
    is_marked = enrolment.submission_wave == enrolment.wave
    payment, is_new = Payment.objects.get_or_create(
        wave=enrolment.study.waves.get(number=enrolment.wave),
        recruitment_id=recruitment_id,
        defaults={
            "outcome": outcome,
            "submission_status": enrolment.submission_status if is_marked else "",
        },
    )
    if is_new and PLATFORMS[enrolment.study.platform].grant_credit:
        payment.credit_job = enqueue("sona_credit", payment_id=payment.pk)
        payment.save(update_fields=["credit_job"])


def delete_payments(study: Study, *conditions: Q) -> int:
    """Delete the payments of `study` that meet `conditions`, with their jobs. Return the count."""
    payments = Payment.objects.filter(*conditions, wave__study=study)
    # A job records the time of its payment, and its error may quote the recruitment id.
    Job.objects.filter(pk__in=payments.values("credit_job")).delete()
    return payments.delete()[0]
