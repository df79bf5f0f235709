"""Reducing scored answers to one row a person."""

import re
from collections import defaultdict
from collections.abc import Sequence
from statistics import fmean
from typing import Any

from scoring.files.answers import AnswerFile, find_constant_columns
from scoring.files.scores import ScoredFile
from scoring.originality.normalisation import get_object_key
from scoring.tasks.base import Column, Task, Value, Values

type Scores = dict[str, Any]

_INCOMPLETE = "Some answers without an id or an item may be this person's."


def summarise_per_person(scored: ScoredFile, task: Task) -> ScoredFile:
    """Return one row a person: counts of true values, and means of the other scores.

    Scores that summarise a person's answers to an item are given by item, and as their mean.
    """
    file = scored.source
    indexes_by_person = defaultdict(list)
    for index, person in enumerate(file.people):
        if person:
            indexes_by_person[person].append(index)
    groups = list(indexes_by_person.values())
    scores = [dict(zip(scored.names, row, strict=True)) for row in scored.scores]
    if task.summary_columns:
        values = _summarise_by_item(task, file, scores, groups)
    else:
        values = _summarise_by_size(task, scores, groups)
    rows: list[Values] = []
    for indexes, person_values in zip(groups, values, strict=True):
        problems = [scores[index]["problem"] for index in indexes if scores[index]["problem"]]
        has_score = any(value is not None for value in person_values.values())
        rows.append(
            {"scored_count": len(indexes) - len(problems), "refused_count": len(problems)}
            | person_values
            | {name: scores[indexes[0]][name] for name in ("space", "scorer")}
            | {"problem": "" if has_score else next(iter(problems), _INCOMPLETE)}
        )
    summary = f"People: {len(rows):,}. Answers: {scored.summary}"
    if unowned_count := file.people.count(""):
        summary += f" Rows without a participant's id, in nobody's totals: {unowned_count:,}."
    names = list(rows[0]) if rows else ["problem"]
    table = [list(row.values()) for row in rows]
    return ScoredFile(_build_person_file(file, groups), names, table, summary)


def _build_person_file(file: AnswerFile, groups: list[list[int]]) -> AnswerFile:
    """Return the input columns that have one value for each person, such as ids and ages."""
    answer_names = {
        name for part, names in file.columns_by_part.items() if part != "person" for name in names
    }
    candidates = [index for index, name in enumerate(file.header) if name not in answer_names]
    constant = find_constant_columns(candidates, [[file.cells[i] for i in g] for g in groups])
    id_names = file.columns_by_part["person"]
    indexes = sorted({*constant, *(i for i, name in enumerate(file.header) if name in id_names)})
    people = AnswerFile([file.header[i] for i in indexes], [], () if id_names else ["source_row"])
    for first, *_ in groups:
        people.cells.append([file.cells[first][index] for index in indexes])
        people.added_cells.append([] if id_names else [file.row_numbers[first]])
    return people


def _summarise_by_item(
    task: Task, file: AnswerFile, scores: list[Scores], groups: list[list[int]]
) -> list[Values]:
    suffixes: dict[str, str] = {}
    people = []
    for indexes in groups:
        by_item = {}
        for index in indexes:
            if any(scores[index][column.name] is not None for column in task.summary_columns):
                item = " ".join(file.answers[index].prompts)
                suffix = re.sub(r"\W+", "_", item.casefold()).strip("_")
                by_item[suffixes.setdefault(get_object_key(item), suffix)] = scores[index]
        people.append(by_item)
    return [
        {"item_count": len(by_item) or None}
        | _aggregate_columns(task.summary_columns, list(by_item.values()))
        | {
            f"{column.name}_{suffix}": by_item.get(suffix, {}).get(column.name)
            for suffix in suffixes.values()
            for column in task.summary_columns
        }
        for by_item in people
    ]


def _summarise_by_size(task: Task, scores: list[Scores], groups: list[list[int]]) -> list[Values]:
    """Aggregate each person's scored answers. Several sizes get separate columns, never a pool."""
    sizes = list(dict.fromkeys(row.get("size") for row in scores if not row["problem"])) or [None]
    columns = [column for column in task.columns if column.type is not str]
    people = []
    for indexes in groups:
        values: Values = {}
        for size in sizes:
            rows = [scores[i] for i in indexes if not scores[i]["problem"]]
            rows = [row for row in rows if row.get("size") == size]
            suffix = f"_{size}".replace("×", "x") if len(sizes) > 1 else ""
            values |= {f"{k}{suffix}": v for k, v in _aggregate_columns(columns, rows).items()}
        people.append(values)
    return people


def _aggregate_columns(columns: Sequence[Column], rows: list[Scores]) -> Values:
    return {column.name: _aggregate_column(column, rows) for column in columns}


def _aggregate_column(column: Column, rows: list[Scores]) -> Value:
    values = [row[column.name] for row in rows if row[column.name] is not None]
    if not values:
        return None
    if column.type is bool:
        return sum(values)
    return values[0] if len(values) == 1 else fmean(values)
