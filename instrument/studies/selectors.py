"""Queries for studies and enrolments, and a participant's access rules."""

from django.db.models import F, QuerySet
from django.http import Http404, HttpRequest

from instrument.infrastructure.database import compile_select_once
from instrument.studies.models import Block, Enrolment, Study
from instrument.studies.models.study import format_scorer_label
from participants.browsers import get_browser_digest
from participants.models import Browser, Participant
from scoring.tasks import TASKS

FREE_PLAY_TASK = "bridge"  # Free play creates its trials without a task block.


def get_study_or_404(slug: str) -> Study:
    """Return the study `slug` with its consent form and scoring, deferring `frozen_design`."""
    if not (studies := _fetch_studies(slug)):
        raise Http404
    return studies[0]


@compile_select_once
def _fetch_studies(slug: str) -> QuerySet[Study]:
    studies = Study.objects.defer("frozen_design").select_related("consent_form", "scoring")
    return studies.filter(slug=slug)


def lock_study(study_id: int) -> None:
    """Lock the study's row until commit, so that no copy is made during an erasure."""
    list(Study.objects.filter(pk=study_id).select_for_update(no_key=True).values_list("pk"))


def list_task_names(study: Study) -> list[str]:
    """Return the sorted names of the tasks in the task blocks, examples or free play of `study`."""
    names = [FREE_PLAY_TASK] if study.purpose == Study.Purpose.PLAY else []
    rows = study.blocks.values_list("kind", "pool__task", "item_set__task", "example__task")
    for kind, frozen_task, draft_task, example_task in rows:
        if kind in (Block.Kind.TASK, Block.Kind.EXAMPLE):
            names.append(frozen_task or draft_task if kind == Block.Kind.TASK else example_task)
    return sorted(name for name in TASKS if name in names)  # A draft's example may be malformed.


def get_scorer_label(study: Study) -> str:
    """Return the `Scoring.scorer` that a scoring of `study` would get if created now."""
    return format_scorer_label(list_task_names(study))


def find_enrolment(request: HttpRequest, slug: str) -> Enrolment | None:
    """Return this browser's enrolment in the study `slug`, annotated with `proof`, or None."""
    enrolment = next(iter(list_browser_enrolments(get_browser_digest(request), slug)), None)
    return enrolment if enrolment and can_resume_enrolment(request, enrolment) else None


def can_resume_enrolment(request: HttpRequest, enrolment: Enrolment) -> bool:
    """Return whether `request` may use `enrolment`: a preview requires a staff user.

    Otherwise a preview left in a shared browser would receive the next participant's answers.
    """
    return enrolment.participant.kind != Participant.Kind.PREVIEW or request.user.is_staff


@compile_select_once
def list_browser_enrolments(browser: str, slug: str) -> QuerySet[Enrolment]:
    """Return the enrolments in the study `slug` that the digest `browser` is currently using."""
    return filter_linked_enrolments(
        browser, study__slug=slug, participant__browsers__is_current=True
    )


def filter_linked_enrolments(browser: str, **lookups: object) -> QuerySet[Enrolment]:
    """Return the enrolments linked to the digest `browser`, with its `proof` and `proved_at`."""
    link_fields = {name: F(f"participant__browsers__{name}") for name in ("proof", "proved_at")}
    return (
        Enrolment.objects.filter(participant__browsers__digest=browser, **lookups)
        .annotate(**link_fields)
        .select_related("participant", "study__scoring")
        .defer("study__frozen_design")
        .order_by("pk")
    )


def find_enrolment_by_code(code: str) -> Enrolment | None:
    """Return the enrolment with the personal `code`, ignoring case and separators, or None."""
    characters = "".join(filter(str.isalnum, code.upper()))
    code = "-".join(characters[start : start + 4] for start in range(0, len(characters), 4))
    return Enrolment.objects.filter(participant__code=code).first()


def get_completion_code(enrolment: Enrolment) -> str:
    """Return the code of the wave that `enrolment` last completed or stopped in; "" if active."""
    if enrolment.status == Enrolment.Status.ACTIVE:
        return ""
    is_waiting = enrolment.status == Enrolment.Status.WAITING
    wave = enrolment.study.waves.get(number=enrolment.wave - 1 if is_waiting else enrolment.wave)
    is_completed = enrolment.completions.filter(wave=wave.number).exists()
    return wave.get_code("completed" if is_completed else "stopped")


def can_read_answer(enrolment: Enrolment, browser: str, author_browser: str) -> bool:
    """Return whether `browser` wrote the answer, or has signed in with the participant's code."""
    return browser == author_browser or getattr(enrolment, "proof", None) == Browser.Proof.CODE
