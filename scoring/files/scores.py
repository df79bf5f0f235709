"""Scoring answers in batches, and joining the scores to the input rows."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import batched
from os import PathLike
from pathlib import Path

from scoring.errors import ScoringError, format_truncated_list
from scoring.files.answers import AnswerFile
from scoring.files.ideas import has_variable_word_count
from scoring.originality.validity import LIST
from scoring.spaces import DEFAULT_SPACE, Space
from scoring.tasks import TASKS, get_task
from scoring.tasks.base import Answer, Result, Task, Value, Values

type ProgressCallback = Callable[[int, int], object]  # Receives the completed and total counts.

BATCH_SIZE = 500  # Answers. A larger batch uses more memory and is hardly faster.


def select_task(name: str | None, model: str | PathLike[str] | None) -> Task:
    """Return the task `name`, or that of the trained `model`. The two must agree."""
    if model is None:
        if name is None:
            raise ScoringError(f"Say which task this is with --task: {', '.join(TASKS)}.")
        return get_task(name)
    from scoring.tasks.aut.trained import TrainedUses

    task = TrainedUses(Path(model))
    if name not in (None, task.name):
        raise ScoringError(f"That model scores the task {task.name}, not {name}.")
    return task


def choose_space(task: Task, name: str | None) -> str:
    """Return the name of the space to score in; raise if `name` conflicts with a model's own."""
    model_space = task.space_name
    if model_space and name and name != model_space:
        message = f"This task's model scores only in its own space, {model_space}. Name no other."
        raise ScoringError(message)
    return name or model_space or DEFAULT_SPACE


def get_score_names(task: Task) -> list[str]:
    """Return the names of the values in a row from `score_answers`, in order."""
    scores = [column.name for column in (*task.columns, *task.summary_columns)]
    return [*scores, "space", "scorer", "problem"]


def score_answers(
    task: Task,
    answers: Sequence[Answer],
    space: Space,
    *,
    any_text: bool = False,
    progress: ProgressCallback | None = None,
) -> list[list[Value]]:
    """Return one row of values per answer. Summary columns treat `answers` as the sample."""
    results: list[Result] = []
    for batch in batched(answers, BATCH_SIZE, strict=False):
        scored = task.score_many(batch, space, any_text=any_text)
        # Per-word values use most of a result's memory, and only summaries need them.
        results += scored if task.summary_columns else [replace(r, words=()) for r in scored]
        if progress:
            progress(len(results), len(answers))
    summaries = task.summarise_sample(answers, results, space)
    return [_build_row(task, *pair, space) for pair in zip(results, summaries, strict=True)]


def _build_row(task: Task, result: Result, summary: Values, space: Space) -> list[Value]:
    return [
        *(result.values.get(column.name) for column in task.columns),
        *(summary.get(column.name) for column in task.summary_columns),
        space.identity,
        str(task.version),
        result.problem,
    ]


@dataclass(frozen=True)
class ScoredFile:
    """The answers of a file, with one row of `scores` for each."""

    source: AnswerFile
    names: list[str]
    scores: list[list[Value]]
    summary: str

    @property
    def header(self) -> list[str]:
        """The input columns, with `_input` appended to a colliding name, then generated ones."""
        generated = [*self.source.added_header, *self.names]
        used_names = {name.strip().casefold() for name in (*self.source.header, *generated)}
        input_names = []
        for name in self.source.header:
            if name.strip().casefold() in generated:
                name = name.strip()
                while name.casefold() in used_names:
                    name += "_input"
                used_names.add(name.casefold())
            input_names.append(name)
        return [*input_names, *generated]

    def iter_rows(self) -> Iterator[list[object]]:
        """Return the output rows lazily, in the order of `header`."""
        parts = zip(self.source.cells, self.source.added_cells, self.scores, strict=True)
        return ([*cells, *added, *scores] for cells, added, scores in parts)


def _build_summary(file: AnswerFile, names: list[str], scores: list[list[Value]]) -> str:
    """Return one line with the counts of scored and refused rows, followed by the notes."""
    refused_count = sum(bool(row[-1]) for row in scores)
    counts = f"{len(scores) - refused_count:,} scored, {refused_count:,} refused"
    hint = " (the column 'problem' says why)." if refused_count else "."
    if any(row[-1] == LIST for row in scores):
        hint += (
            " Fluency and the other per-person scores leave out every undivided list. To divide "
            "lists, use --separator, with '\\n' for line breaks alone."
        )
    notes = list(file.notes)
    if "size" in names:
        index = names.index("size")
        sizes = list(dict.fromkeys(str(row[index]) for row in scores if row[index]))
        examples = format_truncated_list(sizes)
        note = f"The answers differ in size ({examples}): compare within one, by the column 'size'."
        notes += [note] * (len(sizes) > 1)
    return " ".join([counts + hint, *notes])


def score_file(
    file: AnswerFile,
    task: Task,
    space: Space,
    *,
    any_text: bool = False,
    progress: ProgressCallback | None = None,
) -> ScoredFile:
    """Score the answers of `file`. A row with a problem gets empty scores and that problem."""
    valid = [answer for i, answer in enumerate(file.answers) if i not in file.problems]
    scored = iter(score_answers(task, valid, space, any_text=any_text, progress=progress))
    scores = [
        _build_row(task, task.build_unscored_result(file.problems[i]), {}, space)
        if i in file.problems
        else next(scored)
        for i in range(len(file.answers))
    ]
    names = get_score_names(task)
    if has_variable_word_count(task):
        # A blank cell makes a smaller answer, whose scores are on another scale.
        index = names.index("space")
        names.insert(index, "size")
        for answer, row in zip(file.answers, scores, strict=True):
            row.insert(index, None if row[-1] else f"{len(answer.prompts)}×{len(answer.words)}")
    return ScoredFile(file, names, scores, _build_summary(file, names, scores))
