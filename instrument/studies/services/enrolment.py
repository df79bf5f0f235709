"""Admitting participants to a study and linking their browsers."""

from collections.abc import Mapping
from typing import Any

from django.core.exceptions import ValidationError
from django.db import transaction
from django.db.models import Q, QuerySet
from django.http import HttpRequest
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from instrument.infrastructure.database import compile_select_once, insert_row
from instrument.studies.models import Arm, Enrolment, Payment, Study
from instrument.studies.randomisation import allocate_sequence_index, lock_counter
from instrument.studies.selectors import (
    find_enrolment,
    find_enrolment_by_code,
    list_browser_enrolments,
)
from instrument.studies.services.browser_links import expire_idle_links
from instrument.studies.services.consent import record_consent
from instrument.studies.services.progress import start_linked_wave
from instrument.studies.validators import validate_design
from participants.browsers import get_browser_digest
from participants.models import Browser, Participant
from participants.platforms import PLATFORMS, parse_recruitment_id, parse_wave_number
from scoring.errors import ScoringError

Kind = Participant.Kind
Proof = Browser.Proof

DECLINED = "declined"


class EnrolmentDeniedError(Exception):
    """Enrolment was denied and nothing was stored. `message` is the participant-facing text."""

    CLOSED = "closed"
    FULL = "full"
    INELIGIBLE = "ineligible"
    ALREADY_TOOK_PART = "already_took_part"
    NO_RECRUITMENT_ID = "no_recruitment_id"
    NOT_RECOGNISED = "not_recognised"

    MESSAGES = {
        CLOSED: _("This study is not taking participants at the moment."),
        FULL: _("This study has all the participants that it needs."),
        INELIGIBLE: _("This study is for people who have not taken part in a related one."),
        ALREADY_TOOK_PART: _("You have already taken part in this study."),
        NO_RECRUITMENT_ID: _(
            "This link lacks your participant id. Please open the study from Prolific or SONA."
        ),
        NOT_RECOGNISED: _(
            "This link is for people who are coming back, and we could not recognise you. Please "
            "give the personal code from your first sitting, and then open this link again."
        ),
    }

    def __init__(self, reason: str) -> None:
        super().__init__(reason)
        self.reason = reason
        self.message = str(self.MESSAGES[reason])


class OutdatedConsentFormError(Exception):
    """The participant agreed to a consent form version that has since been replaced."""


def resume_enrolment_from_link(request: HttpRequest, study: Study) -> Enrolment | None:
    """Return this browser's enrolment in `study`, or None if the link identifies someone else.

    A later wave's link starts that wave, and saves the participant's recruitment id for it. A
    platform's link starts a preview for a signed-in member of the study's team.
    """
    if enrolment := find_enrolment(request, study.slug):
        expire_idle_links(enrolment, get_browser_digest(request))
    new_id, wave = parse_recruitment_id(study.platform, request.GET), parse_wave_number(request.GET)
    if new_id and not (enrolment and enrolment.participant.recruitment_id == new_id):
        if enrolment and _can_replace_recruitment_id(enrolment, new_id, wave):
            enrolment.participant.recruitment_id = new_id
            enrolment.participant.save(update_fields=["recruitment_id"])
        else:
            enrolment = _start_platform_preview(request, study, new_id)
    if enrolment:
        start_linked_wave(enrolment, wave)
    return enrolment


def _start_platform_preview(
    request: HttpRequest, study: Study, recruitment_id: str
) -> Enrolment | None:
    """Return a new preview if the user is on the team of `study` and its design is valid.

    A platform's preview link has no documented marker, so only the sign-in identifies it.
    """
    if not Study.objects.filter_visible_to(request.user).filter(pk=study.pk).exists():
        return None
    try:
        if not study.is_frozen:
            validate_design(study)
    except ValidationError, ScoringError:
        return None
    start_preview(study, get_browser_digest(request), None, recruitment_id)
    return find_enrolment(request, study.slug)


def _can_replace_recruitment_id(enrolment: Enrolment, new_id: str, wave: int) -> bool:
    """Return whether `new_id` is this participant's sign-up for `wave`, needed for its credit.

    A browser may be shared, so only a sign-in with the participant's code links the two ids.
    """
    study = enrolment.study
    payments = Payment.objects.filter(wave__study=study)
    return (
        not (PLATFORMS[study.platform].has_global_ids or enrolment.has_ended)
        and (enrolment.proof, enrolment.wave) == (Proof.CODE, wave)
        and payments.filter(recruitment_id=enrolment.participant.recruitment_id).exists()
        and not payments.filter(recruitment_id=new_id).exists()
        and not study.enrolments.filter(participant__recruitment_id=new_id).exists()
    )


def give_consent(
    request: HttpRequest, study: Study, version: int | None = None, extra_time: bool = False
) -> Enrolment:
    """Record consent to the current form, enrolling the participant if necessary.

    Raises `EnrolmentDeniedError`, or `OutdatedConsentFormError` if `version` is not current.
    """
    if study.consent_form is None:
        raise EnrolmentDeniedError(EnrolmentDeniedError.CLOSED)
    if version not in (None, study.consent_form.version):
        raise OutdatedConsentFormError
    if enrolment := resume_enrolment_from_link(request, study):
        record_consent(enrolment)
        return enrolment
    recruitment_id = parse_recruitment_id(study.platform, request.GET)
    wave = parse_wave_number(request.GET)
    return _enrol_participant(study, get_browser_digest(request), recruitment_id, extra_time, wave)


def check_admission(
    study: Study, browser: str, recruitment_id: str, wave: int = 1
) -> Enrolment | None:
    """Return the existing enrolment to resume, or None if a new participant may enrol.

    `wave` is the link's wave number; a link for a later wave enrols nobody. Raises
    `EnrolmentDeniedError`.
    """
    platform = PLATFORMS[study.platform]
    if platform.id_parameter and not recruitment_id:
        if not study.is_running:
            raise EnrolmentDeniedError(EnrolmentDeniedError.CLOSED)
        raise EnrolmentDeniedError(EnrolmentDeniedError.NO_RECRUITMENT_ID)
    if recruitment_id:
        candidates = _list_recruited_enrolments(recruitment_id, study.pk)
    else:
        candidates = list_browser_enrolments(browser, study.slug)
    if enrolment := next((candidate for candidate in candidates if candidate.is_real), None):
        return enrolment
    payments = Payment.objects.filter(recruitment_id=recruitment_id)
    if recruitment_id and payments.filter(wave__study=study).exists():
        raise EnrolmentDeniedError(EnrolmentDeniedError.ALREADY_TOOK_PART)
    if wave > 1:
        raise EnrolmentDeniedError(EnrolmentDeniedError.NOT_RECOGNISED)
    if not study.is_running:
        raise EnrolmentDeniedError(EnrolmentDeniedError.CLOSED)
    if excluded_ids := _list_excluded_study_ids(study.pk):
        same_person = Q(participant__browsers__digest=browser)
        if platform.has_global_ids:
            same_person |= Q(participant__recruitment_id=recruitment_id)
        enrolments = Enrolment.objects.filter_counted().filter(same_person, study__in=excluded_ids)
        payments = payments.filter(wave__study__in=excluded_ids)
        if enrolments.exists() or (platform.has_global_ids and payments.exists()):
            raise EnrolmentDeniedError(EnrolmentDeniedError.INELIGIBLE)
    if study.quota is not None and count_quota_usage(study) >= study.quota:
        raise EnrolmentDeniedError(EnrolmentDeniedError.FULL)
    return None


def count_quota_usage(study: Study) -> int:
    """Return how many participants count towards the quota of `study`."""
    if study.has_recruitment_ids:
        return study.enrolments.filter_in_platform_quota().count()
    arrivals = study.counters.filter(name=get_arrivals_counter_name(Kind.REAL))
    return sum(arrivals.values_list("taken", flat=True))


def get_exit_code(study: Study, reason: str, parameters: Mapping[str, object]) -> str:
    """Return the code for a visitor who does not enrol from a link with `parameters`, or "".

    `reason` is `DECLINED`, or that of an `EnrolmentDeniedError`. Someone who erased their answers
    gets the code that they earned in the link's wave.
    """
    wave = study.waves.filter(number=parse_wave_number(parameters)).first()
    if wave and reason == EnrolmentDeniedError.ALREADY_TOOK_PART:
        recruitment_id = parse_recruitment_id(study.platform, parameters)
        payment = wave.payments.filter(recruitment_id=recruitment_id).first()
        return wave.get_code(payment.outcome) if payment else ""
    has_code = reason in (DECLINED, EnrolmentDeniedError.FULL, EnrolmentDeniedError.INELIGIBLE)
    return wave.get_code(reason) if wave and has_code else ""


@compile_select_once
def _list_excluded_study_ids(study_id: int) -> QuerySet[Any, int]:
    exclusions = Study.excludes.through.objects.filter(from_study=study_id)
    return exclusions.values_list("to_study", flat=True)


@compile_select_once
def _list_recruited_enrolments(recruitment_id: str, study_id: int) -> QuerySet[Enrolment]:
    matches = Enrolment.objects.filter(participant__recruitment_id=recruitment_id, study=study_id)
    return matches.select_related("participant").order_by("pk")


@transaction.atomic
def _enrol_participant(
    study: Study, browser: str, recruitment_id: str, extra_time: bool, wave: int
) -> Enrolment:
    """Create or resume an enrolment under the arrivals lock, link `browser` and record consent."""
    lock_counter(study, get_arrivals_counter_name(Kind.REAL))
    enrolment = check_admission(study, browser, recruitment_id, wave)
    proof = Proof.RECRUITMENT_ID if enrolment else Proof.ENROLLED
    enrolment = enrolment or create_enrolment(
        study, Kind.REAL, recruitment_id=recruitment_id, extra_time=extra_time
    )
    _link_browser(enrolment, browser, proof)
    record_consent(enrolment)
    expire_idle_links(enrolment, browser)  # Those of the previous wave's browsers.
    start_linked_wave(enrolment, wave)
    return enrolment


@transaction.atomic(savepoint=False)
def create_enrolment(
    study: Study,
    kind: str,
    *,
    recruitment_id: str = "",
    extra_time: bool = False,
    arm: Arm | None = None,
) -> Enrolment:
    """Create a participant of `kind` and their enrolment, without any admission check."""
    enrolment = Enrolment(
        study=study,
        participant=insert_row(Participant(kind=kind, recruitment_id=recruitment_id)),
        number=allocate_sequence_index(lock_counter(study, get_arrivals_counter_name(kind))),
        extra_time=extra_time and study.extra_time_percent > 0,
        arm=arm,
    )
    return insert_row(enrolment)


@transaction.atomic
def start_preview(
    study: Study, browser: str, arm: Arm | None, recruitment_id: str = ""
) -> Enrolment:
    """Create a preview enrolment in `arm` for `browser`, in any state of `study`."""
    enrolment = create_enrolment(study, Kind.PREVIEW, recruitment_id=recruitment_id, arm=arm)
    _link_browser(enrolment, browser, Proof.ENROLLED)
    return enrolment


@transaction.atomic
def sign_in_with_code(code: str, browser: str) -> Enrolment | None:
    """Link `browser` to the enrolment with the personal `code` and return it; None if unknown."""
    if enrolment := find_enrolment_by_code(code):
        _link_browser(enrolment, browser, Proof.CODE)
        links = enrolment.participant.browsers.filter(digest=browser)
        links.update(proof=Proof.CODE, proved_at=timezone.now(), is_current=True)
    return enrolment


def _link_browser(enrolment: Enrolment, browser: str, proof: str) -> None:
    """Link `browser` to `enrolment`, unlinking it from any other enrolment in the same study."""
    for other in list_browser_enrolments(browser, enrolment.study.slug):
        if other != enrolment:
            other.participant.browsers.filter(digest=browser).delete()
    link = Browser(participant=enrolment.participant, digest=browser, proof=proof)
    Browser.objects.bulk_create([link], ignore_conflicts=True)  # Keeps an earlier proof.


def get_arrivals_counter_name(kind: str) -> str:
    """Return the name of the counter of enrolments of `kind`, erased ones included."""
    return f"arrivals:{kind}"
