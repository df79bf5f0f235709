"""Request a study's rescoring: in another space, by a new scorer, or with extra solutions."""

from typing import Any

from django.db import transaction

from instrument.jobs.models import Job
from instrument.jobs.services import enqueue
from instrument.studies.models import Scoring, Study

type ExtraSolutions = dict[str, list[str]]  # By item key.


@transaction.atomic
def request_rescoring(
    study: Study, space_name: str, extra_solutions: ExtraSolutions, *, adopt: bool, user: Any = None
) -> Job:
    """Audit and enqueue an additional scoring. With `adopt`, dashboards and exports then use it."""
    solution_count = sum(map(len, extra_solutions.values()))
    action = f"{'Switched to' if adopt else 'Asked for'} the scoring in {space_name[-200:]}"
    action += f", with {solution_count} more accepted as solutions." if solution_count else "."
    study.audit_entries.create(user=user, action=action)
    arguments = {"space_name": space_name, "extra_solutions": extra_solutions, "adopt": adopt}
    return enqueue("rescore", study_id=study.pk, **arguments)


@transaction.atomic
def request_recomputation(scoring: Scoring, user: Any = None) -> Job:
    """Audit and enqueue the recomputation of every stored score of `scoring`."""
    action = f"Asked to recompute the scores of scoring {scoring.pk}."
    scoring.study.audit_entries.create(user=user, action=action)
    return enqueue("recompute_scores", study_id=scoring.study_id, scoring_id=scoring.pk)
