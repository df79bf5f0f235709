"""Build the context of a dashboard, which templates/tasks/TASK/dashboard.html renders."""

from dataclasses import asdict
from typing import Any

from instrument.feedback.models import FeedbackShown
from instrument.feedback.percentiles import compare_with_others
from instrument.feedback.selectors import find_previous_score
from instrument.feedback.services import log_feedback
from instrument.studies.models import Block
from instrument.studies.services.scorings import get_or_create_active_scoring, load_scoring_space
from instrument.trials.models import Score, Trial
from scoring.spaces import Space
from scoring.tasks import get_feedback, get_task
from scoring.tasks.base import Answer, Result

type Dashboard = dict[str, Any]


def build_and_log_dashboard(trial: Trial, score: Score, browser: str) -> Dashboard:
    """Return the dashboard of `score` and log it as shown. Check `can_show_scores` first."""
    scoring = get_or_create_active_scoring(trial.enrolment.study)
    answer = trial.build_answer(score.response.words, scoring)
    dashboard = _build_dashboard(trial.task, answer, score.result, load_scoring_space(scoring))
    comparison = compare_with_others(trial, score)
    details = {"problem": score.problem, "tip": dashboard.get("tip"), "others": comparison}
    if verdict := dashboard.get("verdict"):
        details["verdict"] = asdict(verdict)
    log_feedback(trial, FeedbackShown.Kind.DASHBOARD, dashboard["scores"] | details)
    return dashboard | {
        "trial": trial,
        "timed_out": score.response.timed_out,
        "comparison": comparison,
        "changes": _compute_score_changes(trial, score, browser),
    }


def build_and_log_previous_attempt(trial: Trial, browser: str) -> dict[str, Any] | None:
    """Return the words and scores of the previous attempt, if any, and log the scores as shown."""
    if not (previous := find_previous_score(trial, browser)):
        return None
    names = get_task(trial.task).get_headline_columns(len(trial.prompts), trial.n)
    scores = {name: previous.values[name] for name in names}
    log_feedback(previous.response.trial, FeedbackShown.Kind.SCORES, scores)
    return {"words": previous.response.cleaned, "scores": scores}


def build_example_dashboard(block: Block) -> Dashboard:
    """Score the worked example of `block` and return its dashboard, which is not logged."""
    assert block.example
    fields = dict(block.example)
    task = get_task(fields.pop("task"))
    space = load_scoring_space(get_or_create_active_scoring(block.study))
    answer = Answer(**fields)
    return _build_dashboard(task.name, answer, task.score(answer, space), space)


def _build_dashboard(task_name: str, answer: Answer, result: Result, space: Space) -> Dashboard:
    feedback = get_feedback(task_name)
    return feedback.explain_result(answer, result, space) | {
        "template": f"tasks/{task_name}/dashboard.html",
        "answer": answer,
        "problem": result.problem,
        "scores": feedback.get_headline_scores(answer, result, space),
    }


def _compute_score_changes(trial: Trial, score: Score, browser: str) -> dict[str, float]:
    """Return each score's change since the previous attempt, between the values as displayed."""
    previous = find_previous_score(trial, browser)
    if previous is None or score.problem:
        return {}
    names = get_feedback(trial.task).percentile_columns
    return {name: round(score.values[name], 2) - round(previous.values[name], 2) for name in names}
