"""The documentation in an export: codebook, Psych-DS description, methods and R script."""

import json
from collections.abc import Iterator, Sequence
from datetime import datetime
from importlib.metadata import PackageNotFoundError, version
from typing import Any

from django.core.exceptions import ValidationError
from django.template.loader import render_to_string
from django.utils import timezone

from instrument.research.exports.schema import ExportTable, Row, Selection
from instrument.research.exports.snapshot import SpooledTable
from instrument.studies.designs import serialize_design
from instrument.studies.models import Block, Study
from instrument.studies.pools import draw_pools
from instrument.trials.models import Trial
from scoring.tasks import TASKS

CODEBOOK_HEADER = ["table", "column", "type", "description"]

_TYPE_NAMES = {str: "text", bool: "boolean", int: "integer", float: "number", datetime: "time"}
# Integers are read as doubles, since a time in milliseconds can pass R's largest integer.
_R_CLASSES = {str: "character", bool: "logical", int: "numeric", float: "numeric", datetime: "time"}


def iter_codebook_rows(tables: Sequence[ExportTable]) -> Iterator[Row]:
    """Yield one row of `CODEBOOK_HEADER` for each column of `tables`."""
    for table in tables:
        for column in table.columns:
            yield table.name, column.name, _TYPE_NAMES[column.type], column.description


def read_metadata(selection: Selection, spools: Sequence[SpooledTable]) -> dict[str, Any]:
    """Return the template context of the documents. Call it in the snapshot that read `spools`."""
    study, design = selection.study, serialize_design(selection.study)
    item_sets = {item_set["slug"]: item_set for item_set in design["item_sets"]}
    task_blocks = [
        {**block, "task": TASKS[item_sets[block["item_set"]]["task"]]}
        for block in design["blocks"]
        if block["kind"] == Block.Kind.TASK and block["item_set"] and not block["practice"]
    ]
    trial_counts = _get_trial_counts(study)
    for block in task_blocks:
        block["count"] = trial_counts.get((block["name"], block["arm"]), block["count"])
        block["limit"] = block["task"].seconds if block["seconds"] is None else block["seconds"]
    trials = Trial.objects.filter(enrolment__in=selection.enrolments, block=None)  # Free play.
    task_names = {block["task"].name for block in task_blocks}
    task_names.update(trials.values_list("task", flat=True))
    extra_solutions = selection.scoring.extra_solutions.values() if selection.scoring else ()
    return {
        "study": study,
        "selection": selection,
        "scoring": selection.scoring,
        "extra_solution_count": sum(map(len, extra_solutions)),
        "design": design,
        "task_blocks": task_blocks,
        "tasks": [task for name, task in TASKS.items() if name in task_names],
        "citations": sorted({item_set["citation"] for item_set in item_sets.values()} - {""}),
        "randomised_count": selection.enrolments.exclude(arm=None).count(),
        "completed_count": selection.enrolments.filter(status="completed").count(),
        "marked_count": selection.enrolments.exclude(submission_wave=None).count(),
        "erasure_count": study.erasures.count(),
        "spools": spools,
        "row_counts": {spool.table.name: spool.row_count for spool in spools},
        "version": _get_version(),
        "exported_at": timezone.now(),
    }


def _get_trial_counts(study: Study) -> dict[tuple[str, str | None], int]:
    """Return each task block's number of trials by name and arm; none for an invalid draft.

    The design's `count` may be empty, and a block may not use all the items that it selects.
    """
    blocks = list(study.blocks.filter(kind=Block.Kind.TASK).select_related("arm"))
    try:
        pools = {block.pk: block.pool for block in blocks} if study.is_frozen else draw_pools(study)
    except ValidationError:
        return {}
    return {
        (block.name, block.arm.name if block.arm else None): pool["count"]
        for block in blocks
        if (pool := pools.get(block.pk))
    }


def _get_version() -> str:
    try:
        return version("bisociate")
    except PackageNotFoundError:
        return "(run from source)"


def render_documents(metadata: dict[str, Any], notes: Sequence[str]) -> Iterator[tuple[str, str]]:
    """Yield the file name and text of each document. `notes` are listed in README.md."""
    tables = [spool.table for spool in metadata["spools"]]
    r_tables = [(table, list(_iter_r_columns(table))) for table in tables]
    context = metadata | {"notes": list(dict.fromkeys(notes)), "r_tables": r_tables}
    for name in ("README.md", "methods.md", "load.R"):
        yield name, render_to_string(f"exports/{name}", context)
    description = _build_dataset_description(metadata, tables)
    for name, data in ("dataset_description", description), ("design", metadata["design"]):
        yield f"{name}.json", json.dumps(data, indent=2, ensure_ascii=False) + "\n"


def _iter_r_columns(table: ExportTable) -> Iterator[tuple[str, str, str]]:
    for column in table.columns:  # A JSON string is also a valid R string.
        yield column.name, _R_CLASSES[column.type], json.dumps(column.description)


def _build_dataset_description(metadata: dict[str, Any], tables: Sequence[ExportTable]) -> Any:
    descriptions: dict[str, dict[str, str]] = {}
    for table, name, _, description in iter_codebook_rows(tables):
        descriptions.setdefault(name, {}).setdefault(description, table)
    study = metadata["study"]
    return {
        "@context": "https://schema.org/",
        "@type": "Dataset",
        "name": study.title,
        "description": f"Data of the study “{study.slug}”, from Bisociate {metadata['version']}.",
        "dateCreated": metadata["exported_at"].isoformat(),
        "citation": metadata["citations"],
        "variableMeasured": [
            {"@type": "PropertyValue", "name": name, "description": _join_descriptions(by_text)}
            for name, by_text in descriptions.items()
        ],
    }


def _join_descriptions(tables_by_text: dict[str, str]) -> str:
    if len(tables_by_text) == 1:
        return next(iter(tables_by_text))
    return " ".join(f"In {table}: {text}" for text, table in tables_by_text.items())
