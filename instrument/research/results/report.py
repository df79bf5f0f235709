"""Building and rendering the body of a study's results page."""

from itertools import groupby
from typing import Any

from django.template.loader import render_to_string

from instrument.research.exports.schema import Selection
from instrument.research.exports.scores import compute_summaries
from instrument.research.exports.snapshot import read_only_snapshot
from instrument.research.results import distributions, items, sample, tallies
from instrument.studies.models import Scoring, Study


def render_report(study: Study, scoring: Scoring | None, *, simulated: bool) -> str:
    """Return the HTML of the results, computed from one snapshot of the database."""
    with read_only_snapshot():
        report = build_report(Selection(study, scoring, simulated=simulated))
    context = {"study": study, "scoring": scoring, "simulated": simulated, **report}
    return render_to_string("admin/research/report.html", context)


def build_report(selection: Selection) -> dict[str, Any]:
    """Return the template context. Without a scoring, it has only the flow and questionnaires."""
    study, scoring, enrolments = selection.study, selection.scoring, selection.enrolments
    arms = tallies.get_arm_names(study)
    report: dict[str, Any] = {
        "arms": list(arms.values()),
        "flow": tallies.count_flow(study, enrolments, arms),
        "questions": distributions.describe_questions(enrolments, arms),
    }
    if scoring is None:
        return report
    scores = sample.get_analysed_scores(enrolments, scoring)
    answers = sample.read_answers(scores, dict(study.blocks.values_list("pk", "name")))
    measures = sample.build_measures(answers, compute_summaries(selection))
    tables = (
        items.build_item_table(list(task_measures), scoring.extra_solutions)
        for _, task_measures in groupby(measures, lambda measure: measure.task)
    )
    gaps = (distributions.build_gap_distribution(measure, arms) for measure in measures)
    return report | {
        "scored_count": len(answers),
        "unscored_count": max(sample.get_analysed_responses(enrolments).count() - len(answers), 0),
        "quality": tallies.count_flags(enrolments, scores, arms),
        "distributions": [distributions.build_distribution(measure, arms) for measure in measures],
        "gaps": [gap for gap in gaps if gap],
        "correlations": distributions.compute_correlations(measures),
        "reliabilities": items.compute_reliabilities(measures),
        "item_tables": sorted(filter(None, tables), key=lambda table: not table.has_solutions),
    }
