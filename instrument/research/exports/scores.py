"""Reading responses with their scores. A response without a score is never dropped."""

from collections.abc import Iterable, Iterator
from itertools import batched

from django.db.models import FilteredRelation, Q, QuerySet

from instrument.research.exports.schema import BATCH_SIZE, Record, Selection, read_records
from instrument.studies.models import Scoring, Study
from instrument.studies.services.scorings import get_or_create_active_scoring, load_scoring_space
from instrument.trials.models import Response
from instrument.trials.services.scores import compute_scores
from scoring.errors import ScoringError
from scoring.tasks import TASKS
from scoring.tasks.base import Answer, Column, Result, Values

_SCORE_LOOKUPS = ("score__values", "score__problem", "score__words")


def get_or_create_export_scoring(study: Study) -> Scoring | None:
    """Return the active scoring of `study`, creating it if necessary.

    On a `ScoringError`, such as a space that fails to load, return `study.scoring`, which may be
    None, so that the responses can still be exported.
    """
    try:
        return get_or_create_active_scoring(study)
    except ScoringError:
        return study.scoring


def read_scored_batches(
    responses: QuerySet[Response], scoring: Scoring | None, columns: Iterable[Column], *lookups: str
) -> Iterator[tuple[Record, ...]]:
    """Yield batches of records of `responses`, each with its "result", "space" and "scorer".

    Responses without a stored score are scored in memory, because the caller may be in a
    read-only snapshot. After a `ScoringError`, their results have no values and state the error.
    """
    condition = Q(scores__scoring=scoring.pk if scoring else 0)
    responses = responses.annotate(score=FilteredRelation("scores", condition=condition))
    responses = responses.order_by("trial__enrolment", "trial__number", "pk")
    records = read_records(responses, columns, "pk", "trial__task", *_SCORE_LOOKUPS, *lookups)
    error_message = "" if scoring else "The study's space could not be loaded."
    for batch in batched(records, BATCH_SIZE, strict=False):
        pending_ids = [record["pk"] for record in batch if record["score__values"] is None]
        results: dict[int, Result] = {}
        if pending_ids and scoring and not error_message:
            pending = Response.objects.filter(pk__in=pending_ids).select_related("trial")
            try:
                scores = compute_scores(list(pending), scoring)
                results = {score.response_id: score.result for score in scores}
            except ScoringError as error:
                error_message = str(error)
        unscored = Result({}, f"Not scored. {error_message}")
        for record in batch:
            values, problem, words = map(record.pop, _SCORE_LOOKUPS)
            stored = None if values is None else Result(values, problem, words)
            record["result"] = stored or results.get(record["pk"], unscored)
            record["space"] = scoring and scoring.space
            record["scorer"] = scoring and str(scoring.get_task_version(record["trial__task"]))
        yield batch


def compute_summaries(selection: Selection) -> dict[int, Values]:
    """Return the `summary_columns` values by response id. Each participant kind is one sample."""
    summaries: dict[int, Values] = {}
    lookups = ("trial__enrolment__participant__kind", "trial__enrolment", "trial__prompts", "words")
    for task in (task for task in TASKS.values() if task.summary_columns):
        samples: dict[str, list[tuple[int, Answer, Result]]] = {}
        responses = selection.get_responses().filter(trial__task=task.name)
        for batch in read_scored_batches(responses, selection.scoring, [], *lookups):
            for record in (record for record in batch if record["result"].values):
                kind, enrolment_id, prompts, words = (record[lookup] for lookup in lookups)
                answer = Answer(prompts, words, person=str(enrolment_id))
                samples.setdefault(kind, []).append((record["pk"], answer, record["result"]))
        for sample in samples.values():
            assert selection.scoring  # Without a scoring, no result has values.
            response_ids, answers, results = zip(*sample, strict=True)
            try:
                version = selection.scoring.get_task_version(task.name)
                is_current = version in (task.version, *task.same_summary_versions)
                space = load_scoring_space(selection.scoring, for_stored_scores=is_current)
                values = task.summarise_sample(answers, results, space)
            except ScoringError as error:
                values = [{"problem": f"No per-person scores. {error}"}] * len(sample)
            summaries.update(zip(response_ids, values, strict=True))
    return summaries
