"""Withdrawal from a study, and erasure of a participant's data."""

from contextlib import suppress
from typing import Any

from django.db import connection, transaction
from django.db.models import QuerySet
from django.dispatch import Signal
from django.utils import timezone

from instrument.jobs.services import enqueue
from instrument.studies.models import Enrolment, Erasure, Payment
from instrument.studies.services.payments import record_payment

# Sent with `enrolment` inside the transaction, before its rows are deleted. Receivers delete
# copies that no cascade reaches, such as stored exports.
pre_erase = Signal()


@transaction.atomic
def stop_enrolment(enrolment: Enrolment) -> None:
    """End `enrolment`, keeping its answers and recording a payment for a wave in progress."""
    enrolment.lock_and_refresh()
    if enrolment.has_ended:
        return
    if enrolment.status == Enrolment.Status.WAITING:
        enrolment.wave -= 1  # The next wave was never started, even if it has opened.
    else:
        record_payment(enrolment, Payment.Outcome.STOPPED)
    enrolment.status, enrolment.ended_at = Enrolment.Status.STOPPED, timezone.now()
    enrolment.save(update_fields=["status", "wave", "ended_at"])


@transaction.atomic
def erase_enrolment(enrolment: Enrolment, user: Any = None) -> None:
    """Delete the participant's data, except an anonymous `Erasure` and their payments.

    `user` is the researcher who erases, or None if the participant does.
    """
    stop_enrolment(enrolment)
    pre_erase.send(Enrolment, enrolment=enrolment)
    if enrolment.is_real:
        Erasure.objects.create(study=enrolment.study, arm=enrolment.arm)
        action = (
            "A researcher erased a participant" if user else "A participant erased their answers"
        )
        enrolment.study.audit_entries.create(user=user, action=f"{action}.")
    enrolment.participant.delete()
    enqueue_log_truncation()


def erase_enrolments(enrolments: QuerySet[Enrolment], user: Any = None) -> None:
    """Erase each of `enrolments` in a transaction of its own, skipping any that is already gone."""
    for enrolment in enrolments.select_related("participant", "study").defer(
        "study__frozen_design"
    ):
        with suppress(Enrolment.DoesNotExist):
            erase_enrolment(enrolment, user)


def enqueue_log_truncation() -> None:
    """Enqueue the truncation of SQLite's write-ahead log, which retains deleted rows."""
    if connection.vendor == "sqlite":
        enqueue("empty_database_log")
