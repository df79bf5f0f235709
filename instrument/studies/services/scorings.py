"""Selection of the space, task versions and answer key that score a study's responses."""

from django.db import transaction

from instrument.studies.models import AnswerKey, Scoring, Study
from instrument.studies.models.study import compute_solutions_digest, format_scorer_label
from instrument.studies.selectors import list_task_names
from scoring import load_space
from scoring.errors import ScoringError
from scoring.spaces import Space


def get_or_create_scoring(
    study: Study, space_name: str, extra_solutions: dict[str, list[str]] | None = None
) -> Scoring:
    """Return the scoring of `study` for these arguments and the installed task versions."""
    task_names, extra_solutions = _sync_task_names(study), extra_solutions or {}
    return study.scorings.get_or_create(
        space_name=space_name,
        space=load_space(space_name).identity,
        scorer=format_scorer_label(task_names),
        solutions_digest=compute_solutions_digest(extra_solutions),
        defaults={"task_names": task_names, "extra_solutions": extra_solutions},
    )[0]


def get_accepted_solutions(study: Study) -> dict[str, list[str]]:
    """Return every answer that is accepted in `study` so far, by item key."""
    answer_key = AnswerKey.objects.filter(study=study).first()
    return answer_key.extra_solutions if answer_key else {}


def get_active_solutions(study: Study) -> dict[str, list[str]]:
    """Return the extra solutions of the active scoring; without one, those that it will get."""
    return study.scoring.extra_solutions if study.scoring else get_accepted_solutions(study)


def get_or_create_active_scoring(study: Study) -> Scoring:
    """Return `study.scoring`. In a draft, first replace it if the space or a version changed."""
    if scoring := study.scoring:
        if study.is_frozen:
            return scoring
        scoring.task_names = _sync_task_names(study)
        if scoring.space_name == study.space and not scoring.is_outdated:
            return scoring
    replacement = get_or_create_scoring(study, study.space, get_active_solutions(study))
    # The update is conditional, because the study may have opened or switched since it was read.
    Study.objects.filter(pk=study.pk, scoring=scoring).update(scoring=replacement)
    study.scoring = replacement
    return replacement


@transaction.atomic
def adopt_scoring(scoring: Scoring) -> None:
    """Make `scoring` the active one of its study. A draft also takes its space."""
    studies = Study.objects.filter(pk=scoring.study_id)
    studies.update(scoring=scoring)
    studies.filter(state=Study.State.DRAFT).update(space=scoring.space_name)


def _sync_task_names(study: Study) -> list[str]:
    """Return the task names of `study`, and store them on its scorings: drafts change blocks."""
    task_names = list_task_names(study)
    if (stale := study.scorings.exclude(task_names=task_names)).exists():  # Avoids a write lock.
        stale.update(task_names=task_names)
    return task_names


def load_scoring_space(scoring: Scoring, *, for_stored_scores: bool = False) -> Space:
    """Return the space of `scoring`. Raises `ScoringError` if it or a task version has changed.

    With `for_stored_scores`, task versions are not checked: the caller computes no new score.
    """
    space = load_space(scoring.space_name)
    if space.identity != scoring.space or (scoring.is_outdated and not for_stored_scores):
        raise ScoringError(
            f"The study is scored by {scoring}, but this site now has {space.identity}, scorer "
            f"{format_scorer_label(scoring.task_names)}. Rescore the study."
        )
    return space
