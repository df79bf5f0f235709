"""The content of a report, and its serialisation to HTML and JSON."""

import base64
import json
import math
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field, is_dataclass
from pathlib import Path
from typing import Any

import numpy as np
from jinja2 import Environment, PackageLoader, StrictUndefined

from scoring.errors import ScoringError
from scoring.reports.charts import Chart
from scoring.statistics.estimates import format_number


@dataclass(frozen=True)
class ReportTable:
    """A captioned table. Floats are shown to three decimals, and None and NaN as a dash."""

    caption: str
    header: Sequence[str]
    rows: Sequence[Sequence[object]]


type Part = str | ReportTable | Chart  # A string is a paragraph of plain text.


@dataclass(frozen=True)
class Section:
    title: str
    parts: Sequence[Part]


@dataclass(frozen=True)
class Report:
    """The content of `report.html` and `figures.json`."""

    title: str
    summary: str
    sections: Sequence[Section]
    figures: Mapping[str, Any]  # The content of figures.json.
    provenance: Mapping[str, object] = field(default_factory=dict)  # Written to both files.


def write_report(report: Report, directory: Path) -> Path:
    """Write `report.html` and `figures.json`, and return the path of `report.html`.

    Create `directory` if necessary. Raise `ScoringError` if writing fails.
    """
    data = _convert_to_json({**report.provenance, **report.figures})
    figures = json.dumps(data, indent=2, allow_nan=False)
    page = _render_html(report)
    try:
        directory.mkdir(parents=True, exist_ok=True)
        (directory / "figures.json").write_text(figures + "\n", encoding="utf-8")
        (directory / "report.html").write_text(page, encoding="utf-8")
    except OSError as error:
        raise ScoringError(f"Cannot write the report to {directory}: {error.strerror}.") from error
    return directory / "report.html"


def _render_html(report: Report) -> str:
    environment = Environment(
        loader=PackageLoader("scoring.reports", "."),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters["cell"] = _format_cell
    environment.filters["base64"] = lambda data: base64.b64encode(data).decode()
    environment.tests["table"] = lambda part: isinstance(part, ReportTable)
    return environment.get_template("report.html").render(report=report)


def _format_cell(value: object) -> object:
    return format_number(value) if isinstance(value, float | np.floating | None) else value


def _convert_to_json(value: Any) -> Any:
    """Convert `value` to JSON types. JSON has no NaN, so a non-finite number becomes None."""
    if isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    if is_dataclass(value) and not isinstance(value, type):
        value = asdict(value)
    if isinstance(value, Mapping):
        return {str(key): _convert_to_json(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_convert_to_json(item) for item in value]
    if isinstance(value, float) and not math.isfinite(value):
        return None
    return value
