"""Item statistics, and the reliability of each block."""

import json
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import pandas as pd

from instrument.research.results.sample import Measure
from instrument.research.templatetags.estimates import format_estimate, format_statistic
from instrument.trials.models import Response
from scoring.statistics.correlation import compute_pearson, drop_incomplete
from scoring.statistics.estimates import Estimate
from scoring.statistics.intervals import (
    MIN_CORRELATION_PAIRS,
    estimate_proportion,
)
from scoring.statistics.reliability import estimate_reliability

MAX_ITEMS = 300  # Free play has no bound on its items.
MAX_WRONG_ANSWERS = 4


@dataclass(frozen=True)
class ItemTable:
    """The item statistics of one task. `omitted_count` rows were over `MAX_ITEMS`."""

    title: str
    measures: list[str]
    has_solutions: bool
    rows: list[dict[str, Any]]
    omitted_count: int


def compute_reliabilities(measures: Sequence[Measure]) -> list[tuple[str, str, Estimate]]:
    """Return the measure's title, the block's name and the reliability, for each such pair."""
    estimates = []
    for measure in measures:
        for block, rows in measure.answers.dropna(subset="value").groupby("block", observed=True):
            arrays = (rows[name].to_numpy() for name in ("person", "item", "value"))
            estimates.append((str(measure), block, estimate_reliability(*arrays)))
    return estimates


def build_item_table(measures: list[Measure], accepted: dict[str, list[str]]) -> ItemTable | None:
    """Return a row for each item and time limit of one task, or None if no item has prompts.

    `accepted` has the scoring's extra solutions, by item key.
    """
    has_solutions = measures[0].column.type is bool  # Answers are correct or incorrect.
    measures = measures[:1] if has_solutions else measures
    frames = [_add_rest_score(measure) for measure in measures]
    groups = [_group_by_item(frame) for frame in frames]
    # An item may lack some measures: a bridge of one word has no divergence.
    scored = _group_by_item(pd.concat(frames).drop_duplicates("response"))
    keys = sorted(scored, key=lambda key: -len(scored[key]))[:MAX_ITEMS]
    keys_by_response = {int(scored[key]["response"].iloc[0]): key for key in keys}
    rows = []
    for pk, response in Response.objects.select_related("trial").in_bulk(keys_by_response).items():
        trial, key = response.trial, keys_by_response[pk]
        answers = scored[key]
        row = {"trial": trial, "size": answers["size"].iloc[0], "n": answers["person"].nunique()}
        if has_solutions:
            row |= _compute_solution_statistics(answers, trial.norm or {})
            row["solutions"] = [*trial.solutions, *accepted.get(trial.item_key, [])]
        else:
            row["time"] = format_statistic(answers["ms"].median() / 1000, 1)
            row["scores"] = [_format_mean_and_item_rest(group.get(key)) for group in groups]
        if trial.prompts:
            rows.append(row)
    rows.sort(key=lambda row: (row["size"], row["trial"].prompts, row["trial"].seconds or 0))
    title, names = measures[0].task.title, [measure.column.name for measure in measures]
    omitted_count = len(scored) - len(keys)
    return ItemTable(title, names, has_solutions, rows, omitted_count) if rows else None


def _group_by_item(answers: pd.DataFrame) -> dict[Any, pd.DataFrame]:
    return dict(list(answers.groupby(["item", "seconds"])))


def _add_rest_score(measure: Measure) -> pd.DataFrame:
    """Add `rest`, the participant's mean over other items, so no item correlates with itself."""
    by_person = measure.answers.groupby("person")["value"]
    by_item = measure.answers.groupby(["person", "item"])["value"]  # Free play can repeat an item.
    rest_count = by_person.transform("count") - by_item.transform("count")
    rest_sum = by_person.transform("sum") - by_item.transform("sum")
    return measure.answers.assign(rest=rest_sum / rest_count.where(rest_count > 0))


def _format_mean_and_item_rest(answers: pd.DataFrame | None) -> tuple[str, str]:
    """Return the mean score and the item-rest correlation as text, counting each person once."""
    if answers is None:
        return "–", "–"
    if not answers["person"].is_unique:
        answers = answers.groupby("person")[["raw", "rest"]].mean()
    pairs = drop_incomplete(answers["raw"], answers["rest"])
    item_rest = compute_pearson(*pairs, min_count=MIN_CORRELATION_PAIRS)
    return format_statistic(answers["raw"].mean()), format_statistic(item_rest)


def _compute_solution_statistics(answers: pd.DataFrame, norm: dict[str, Any]) -> dict[str, Any]:
    solved = answers["raw"].to_numpy() == 1
    incorrect = answers.loc[~solved, ["cleaned", "response"]].to_numpy()
    response_ids = dict(incorrect)
    wrong_answers = [  # Two more are counted than are shown, because blank ones are dropped.
        {"text": text, "count": count, "response": response_ids[words]}
        for words, count in Counter(incorrect[:, 0]).most_common(MAX_WRONG_ANSWERS + 2)
        if (text := " ".join(json.loads(words)).strip())
    ]
    return {
        "solved": format_estimate(
            estimate_proportion(int(solved.sum()), len(answers), scale=100), 0
        ),
        "norm_solved": format_statistic(norm.get("percent_solved"), 0),
        "time": format_statistic(answers["ms"][solved].mean() / 1000, 1),
        "norm_time": format_statistic(norm.get("mean_time"), 1),
        "item_rest": _format_mean_and_item_rest(answers)[1],
        "wrong_answers": wrong_answers[:MAX_WRONG_ANSWERS],
    }
