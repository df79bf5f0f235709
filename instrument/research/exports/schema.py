"""Types that define an exported table. Its column list drives its data, labels and codebook."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from operator import itemgetter
from typing import Any

from django.db.models import QuerySet

from instrument.studies.models import Enrolment, Scoring, Study
from instrument.trials.models import Response
from scoring.tasks import TASKS
from scoring.tasks.base import Column, Task

type Record = dict[str, Any]
type Row = Sequence[Any]

BATCH_SIZE = 500


@dataclass(frozen=True)
class Field(Column):
    """A column that is read from the database by the ORM `lookup`, which defaults to its name.

    A plain `Column` is computed instead: the table's `iter_records` sets it under its name.
    """

    lookup: str = ""


@dataclass(frozen=True)
class Selection:
    """The study, scoring and kinds of participant that an export or a report covers."""

    study: Study
    scoring: Scoring | None  # None for a draft whose space has never loaded.
    simulated: bool = False
    previews: bool = False

    @property
    def enrolments(self) -> QuerySet[Enrolment]:
        return self.study.enrolments.filter_counted(
            simulated=self.simulated, previews=self.previews
        )

    def get_responses(self, *, counts: bool = True) -> QuerySet[Response]:
        """Return the responses to analyse, or with `counts=False` the second answers to trials."""
        return Response.objects.filter(trial__enrolment__in=self.enrolments, counts=counts)


@dataclass(frozen=True)
class ExportTable:
    """A table of the export. `iter_records` yields dicts that have a value for each column."""

    name: str
    description: str
    columns: Sequence[Column]
    iter_records: Callable[[Selection], Iterable[Record]]

    @property
    def header(self) -> list[str]:
        return [column.name for column in self.columns]

    @property
    def data_file(self) -> str:
        return f"data/description-{self.name}_data.csv"

    def build_rows(self, records: Iterable[Record]) -> Iterator[Row]:
        """Convert each of `records` to a tuple in column order."""
        return map(itemgetter(*map(_get_record_key, self.columns)), records)


def _get_record_key(column: Column) -> str:
    return getattr(column, "lookup", "") or column.name


def read_records(
    queryset: QuerySet[Any], columns: Iterable[Column], *extra_lookups: str
) -> Iterator[Record]:
    """Stream the `Field` values of `columns`, and the `extra_lookups` that computed ones need."""
    lookups = [_get_record_key(column) for column in columns if isinstance(column, Field)]
    return queryset.values(*dict.fromkeys([*lookups, *extra_lookups])).iterator(BATCH_SIZE)


def prefix_lookups(relation: str, *fields: Field) -> list[Field]:
    """Return copies of `fields` for a model that reaches their model through `relation`."""
    return [replace(field, lookup=f"{relation}__{_get_record_key(field)}") for field in fields]


def merge_task_columns(get_columns: Callable[[Task], Iterable[Column]]) -> list[Column]:
    """Return the columns of all tasks. A shared name is one column, described for each task."""
    uses_by_name: dict[str, list[tuple[Task, Column]]] = {}
    for task in TASKS.values():
        for column in get_columns(task):
            uses_by_name.setdefault(column.name, []).append((task, column))
    merged = []
    for name, uses in uses_by_name.items():
        types = {column.type for _, column in uses}
        description = " ".join(f"{task.name}: {column.description}" for task, column in uses)
        widest_type = str if str in types else float
        merged.append(Column(name, description, types.pop() if len(types) == 1 else widest_type))
    return merged
