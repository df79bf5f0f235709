"""`score_table`: the `score` command for a pandas DataFrame."""

import os
import warnings
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

from scoring.errors import ScoringError, ScoringWarning
from scoring.files.answers import read_answers
from scoring.files.layout import Layout
from scoring.files.per_person import summarise_per_person
from scoring.files.scores import ScoredFile, choose_space, score_file, select_task
from scoring.spaces import Space, load_space
from scoring.tables.frames import FIRST_ROW_NUMBER, TypedText, format_value
from scoring.tables.reader import Source
from scoring.tasks.base import Task

if TYPE_CHECKING:
    from pandas import DataFrame

type Option = str | Sequence[str] | Mapping[Any, Any]


def score_table(
    frame: Source,
    task: str | None = None,
    *,
    space: Space | str | os.PathLike[str] | None = None,
    any_text: bool = False,
    model: str | os.PathLike[str] | None = None,
    column: Option = (),
    columns: Option = (),
    item: Option = (),
    ideas: Option = (),
    separator: str = "",
    sheet: str | None = None,
    recode: Option = (),
    missing: Sequence[object] | str | float = (),
    where: Option = (),
    blank_is_answer: bool = False,
    one_row_a_word: bool = False,
    per_person: bool = False,
) -> DataFrame:
    """Return what `bisociate score` writes for `frame`: a DataFrame, a dict of sheets or a path.

    The options are the command's. One that it repeats is a string, a list of them or a dict. The
    summary is in `attrs["summary"]`, and is also a `ScoringWarning` if it has notes.
    """
    import pandas as pd

    is_file = isinstance(frame, str | os.PathLike) or hasattr(frame, "readinto")
    frames = list(frame.values()) if isinstance(frame, Mapping) else [frame]
    if not is_file and not all(isinstance(each, pd.DataFrame) for each in frames):
        raise ScoringError(f"frame must be a DataFrame or a path, not {type(frame).__name__}.")
    index = None
    if isinstance(frame, pd.DataFrame):
        index = frame.index
        if levels := [name for name in frame.index.names if name and name not in frame.columns]:
            frame, index = frame.reset_index(levels), None  # A named index may hold the ids.
    layout = Layout(
        columns=_format_options(column) + _format_options(columns),
        items=_format_options(item) + _format_options(ideas),
        separator=separator,
        sheet=sheet,
        recode=_format_options(recode),
        missing=_format_values(missing),
        where=_format_options(where),
        blank_is_answer=blank_is_answer,
        one_row_a_word=one_row_a_word,
        per_person=per_person,
    )
    selected_task = select_task(task, model)
    file = read_answers(frame, selected_task, layout)
    if not isinstance(space, Space):
        space = load_space(choose_space(selected_task, os.fspath(space) if space else None))
    elif selected_task.space_name and space is not load_space(selected_task.space_name):
        choose_space(selected_task, space.identity)  # Raises, as for the name of another space.
    scored = score_file(file, selected_task, space, any_text=any_text)
    if per_person:
        scored = summarise_per_person(scored, selected_task)
    result = _build_frame(scored, selected_task, per_person)
    if index is not None and not per_person and "source_row" not in file.added_header:
        positions = [number - FIRST_ROW_NUMBER for number in file.row_numbers]
        result.index = index.take(positions)
    elif index is not None and per_person and scored.source.added_header:  # No column has ids.
        result.index = index.take(result["source_row"] - FIRST_ROW_NUMBER)
    result.attrs["summary"] = scored.summary
    if file.notes:
        warnings.warn(scored.summary, ScoringWarning, stacklevel=2)
    return result


def _format_options(option: Option) -> list[str]:
    if isinstance(option, Mapping):
        return [f"{format_value(k)}={','.join(_format_values(v))}" for k, v in option.items()]
    return _format_values(option)


def _format_values(values: object) -> list[str]:
    is_collection = hasattr(values, "__len__") and not isinstance(values, str)
    return list(map(format_value, values if is_collection else [values]))  # type: ignore[call-overload]


def _build_frame(scored: ScoredFile, task: Task, is_per_person: bool) -> DataFrame:
    """Return `scored` with the input's original values, and NaN or NA for undefined scores."""
    import pandas as pd

    rows = [
        [cell.value if isinstance(cell, TypedText) else cell for cell in row]
        for row in scored.iter_rows()
    ]
    result = pd.DataFrame(rows, columns=scored.header)
    dtypes: dict[type, Any] = {bool: "boolean", int: "Int64", float: "float64"}
    for column in (*task.columns, *task.summary_columns):
        if column.name in scored.names and column.type in dtypes:
            values = result[column.name]
            result[column.name] = (
                pd.to_numeric(values) if is_per_person else values.astype(dtypes[column.type])
            )
    return result
