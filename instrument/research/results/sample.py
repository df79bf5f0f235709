"""Reading a study's scored responses into DataFrames, in one pass."""

import json
from dataclasses import dataclass

import pandas as pd
from django.db.models import QuerySet, TextField
from django.db.models.functions import Cast

from instrument.studies.models import Enrolment, Scoring
from instrument.trials.models import Response, Score
from scoring.statistics.correlation import ROUNDING_TOLERANCE
from scoring.tasks import get_task
from scoring.tasks.base import Column, Task, Values

FREE_PLAY = 0  # The block id of trials that have no block.
NO_ARM = 0  # The arm id of participants who have no arm.

type ArmNames = dict[int, str]

_FIELDS: dict[str, str | Cast] = {
    "response": "response",
    "person": "response__trial__enrolment",
    "arm": "response__trial__enrolment__arm",
    "block": "response__trial__block",
    "task": "response__trial__task",
    "item": "response__trial__item_key",
    "seconds": "response__trial__seconds",
    "rating": "response__trial__self_rating",
    "browser_ms": "response__browser_ms",
    "server_ms": "response__server_ms",
    # Read as text: decoding JSON cell by cell would dominate the time of the report.
    "cleaned": Cast("response__cleaned", TextField()),
    "scores": Cast("values", TextField()),
}


@dataclass(frozen=True)
class Measure:
    """One headline score of one task, with a row for each answer that has it.

    `raw` is the score. `value` may be pooled: where items differ in size, it is a z score among
    the study's answers of the same size.
    """

    task: Task
    column: Column
    answers: pd.DataFrame
    is_standardised: bool

    def __str__(self) -> str:
        return f"{self.task.title}: {self.column.name}"


def get_analysed_responses(enrolments: QuerySet[Enrolment]) -> QuerySet[Response]:
    """Return the counted responses of `enrolments`, without practice trials."""
    responses = Response.objects.filter(trial__enrolment__in=enrolments)
    return responses.filter(counts=True, trial__practice=False)


def get_analysed_scores(enrolments: QuerySet[Enrolment], scoring: Scoring) -> QuerySet[Score]:
    """Return the scores of those responses. Joins avoid a second subquery on `Response`."""
    scores = scoring.scores.filter(response__trial__enrolment__in=enrolments)
    return scores.filter(response__counts=True, response__trial__practice=False)


def read_answers(scores: QuerySet[Score], block_names: dict[int, str]) -> pd.DataFrame:
    """Return one row for each of `scores`. Blocks that share a name are merged, as in exports."""
    answers = pd.DataFrame(list(scores.values_list(*_FIELDS.values())), columns=list(_FIELDS))
    for name in ("arm", "block", "seconds"):
        answers[name] = answers[name].fillna(0).astype(int)
    names = {**block_names, FREE_PLAY: "free play"}
    answers["block"] = pd.Categorical(answers["block"].map(names), [*dict.fromkeys(names.values())])
    answers["rating"] = answers["rating"].astype(float)
    duration_ms = answers["browser_ms"].fillna(answers["server_ms"]).astype(float)
    # The server may close an abandoned trial long after its limit.
    answers["ms"] = duration_ms.clip(upper=1000 * answers["seconds"].where(answers["seconds"] > 0))

    # One response for each item is enough to read the item's size.
    response_ids = answers.drop_duplicates("item")["response"].tolist()
    responses = Response.objects.select_related("trial")
    responses = responses.only("trial__item_key", "trial__prompts", "trial__n")
    trials = [response.trial for response in responses.in_bulk(response_ids).values()]
    answers["m"] = answers["item"].map({trial.item_key: len(trial.prompts) for trial in trials})
    answers["n"] = answers["item"].map({trial.item_key: trial.n or 0 for trial in trials})
    sizes = {trial.item_key: f"{len(trial.prompts)}×{trial.n}" for trial in trials}
    answers["size"] = answers["item"].map(sizes)
    return answers


def build_measures(answers: pd.DataFrame, summaries: dict[int, Values]) -> list[Measure]:
    """Return a `Measure` for each headline score, restricted to the sizes at which it can vary.

    `summaries` has the scores that depend on the whole sample, by response id.
    """
    measures = []
    for name, rows in answers.groupby("task"):
        task = get_task(name)
        all_values = json.loads(f"[{','.join(rows['scores'].tolist())}]")
        for values, response_id in zip(all_values, rows["response"], strict=True):
            values.update(summaries.get(response_id, {}))
        columns = {column.name: column for column in (*task.columns, *task.summary_columns)}
        sizes = rows.drop_duplicates("size")[["size", "m", "n"]].to_numpy()
        for headline in task.headline:
            eligible = [
                size for size, m, n in sizes if headline in task.get_headline_columns(m, n or None)
            ]
            raw = pd.Series([values.get(headline) for values in all_values], rows.index, float)
            raw = raw.where(rows["size"].isin(eligible))
            if raw.notna().any():
                scored = rows.drop(columns="scores").assign(raw=raw)[raw.notna()]
                measures.append(_build_measure(task, columns[headline], scored))
    return measures


def _build_measure(task: Task, column: Column, answers: pd.DataFrame) -> Measure:
    by_size = answers.groupby("size")["raw"]
    if by_size.ngroups == 1:
        return Measure(task, column, answers.assign(value=answers["raw"]), False)
    sd = by_size.transform("std")
    z = (answers["raw"] - by_size.transform("mean")) / sd.where(sd > ROUNDING_TOLERANCE)
    return Measure(task, column, answers.assign(value=z), True)
