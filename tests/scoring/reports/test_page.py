import json
import re

import numpy as np
import pytest

from scoring.errors import ScoringError
from scoring.reports import Chart, Report, ReportTable, Section, write_report

MARKUP = "<script>alert(1)</script> $\\nope$"


def make_report(*parts, **figures):
    return Report("Title", "Summary", [Section("Results", parts)], figures, {"space": "minilm"})


def make_chart(label="x"):
    return Chart(label, lambda figure: figure.subplots(subplot_kw={"title": label}).plot([1, 2]))


def test_report_html_is_self_contained(tmp_path):
    page = write_report(make_report(make_chart()), tmp_path / "new").read_text(encoding="utf-8")
    urls = re.findall(r'(?:src|href)="([^"]*)"', page)
    assert urls
    assert all(url.startswith("data:image/svg+xml") for url in urls)


def test_report_escapes_prose_tables_and_charts(tmp_path):
    report = make_report(MARKUP, ReportTable(MARKUP, [MARKUP], [[MARKUP]]), make_chart(MARKUP))
    page = write_report(report, tmp_path).read_text(encoding="utf-8")
    assert "<script>" not in page
    assert page.count("&lt;script&gt;") == 6


def test_cells_are_rounded_and_undefined_ones_are_dashes(tmp_path):
    table = ReportTable("", list("abcde"), [["row", np.float32(-0.12345), 7, None, float("nan")]])
    page = write_report(make_report(table), tmp_path).read_text(encoding="utf-8")
    assert re.findall("<td>(.*?)</td>", page) == ["−0.123", "7", "—", "—"]


def test_figures_are_strict_json_with_provenance(tmp_path):
    write_report(make_report(r=np.array([0.5, np.nan]), by_k={10: np.int64(3)}), tmp_path)
    figures = json.loads((tmp_path / "figures.json").read_text())
    assert figures == {"space": "minilm", "r": [0.5, None], "by_k": {"10": 3}}


def test_chart_svg_is_deterministic():
    assert make_chart().render_svg() == make_chart().render_svg()


def test_unwritable_directory_is_named_in_error(tmp_path):
    (tmp_path / "taken").touch()
    with pytest.raises(ScoringError, match="taken"):
        write_report(make_report(), tmp_path / "taken")
