"""Running the experiments, and each judge's statistics. Intervals resample items."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import combinations
from pathlib import Path

import numpy as np
import pandas as pd

from scoring.errors import ScoringError
from scoring.statistics import bootstrap
from scoring.statistics.agreement import compute_kappa
from scoring.statistics.bootstrap import bootstrap_correlation, bootstrap_statistic
from scoring.statistics.estimates import Estimate
from scoring.validation.judges import endpoints
from scoring.validation.judges.endpoints import Judge, ReplyLog, Request
from scoring.validation.judges.experiments import Trial

# The name of each experiment's primary grade.
EXPERIMENTS = {"rating": "rating", "paired": "chose_solution", "solving": "exact"}


@dataclass(frozen=True)
class JudgeResults:
    """One judge's statistics over the three experiments."""

    replies: int  # In each experiment.
    unreadable: dict[str, int]
    same_on_repeat: dict[str, float]  # Of the items with two readable replies or more.
    rating_mean: Estimate
    rating_alignment: Estimate
    paired_accuracy: Estimate
    paired_chose_a: Estimate
    solved_exact: Estimate
    solved_partial: Estimate
    solved_people: Estimate
    solved_alignment: Estimate


@dataclass(frozen=True)
class JudgeAgreement:
    """Agreement between two judges."""

    judges: tuple[str, str]
    rating_r: Estimate
    paired_kappa: Estimate
    solving_kappa: Estimate


def collect_grades(
    judges: Sequence[Judge], trials: Sequence[Trial], temperature: float | None, log_path: Path
) -> dict[str, pd.DataFrame]:
    """Return one row of grades per trial for each model, indexed by item.

    Send the requests that are not yet in the log at `log_path`, and append the replies to it.
    """
    if len({judge.model for judge in judges}) < len(judges):
        raise ScoringError("Two judges have the same model name. Name each model once.")
    clients = [endpoints.create_client(judge) for judge in judges]
    log = ReplyLog(log_path)
    grades = {}
    for judge, client in zip(judges, clients, strict=True):
        requests = [
            Request(judge.url.rstrip("/"), judge.model, temperature, prompt, trial.repeat)
            for trial in trials
            for prompt in trial.build_prompts()
        ]
        with client:
            replies = iter(endpoints.fetch_replies(client, requests, log))
        rows = [trial.grade_replies(*(next(replies) for _ in EXPERIMENTS)) for trial in trials]
        grades[judge.model] = pd.DataFrame(rows, [trial.item for trial in trials]).astype(float)
    return grades


def summarise_grades(grades: pd.DataFrame, items: pd.DataFrame, seed: int) -> JudgeResults:
    """Return one judge's statistics. An item's grade is the mean over its readable repeats."""
    repeats = grades.groupby(level=0)
    means = repeats.mean().reindex(items.index)
    is_consistent = (repeats.nunique() == 1).where(repeats.count() > 1).astype(float)
    return JudgeResults(
        replies=len(grades),
        unreadable={name: int(grades[key].isna().sum()) for name, key in EXPERIMENTS.items()},
        same_on_repeat={name: is_consistent[key].mean() for name, key in EXPERIMENTS.items()},
        rating_mean=bootstrap_statistic(np.mean, means.rating, seed=seed),
        rating_alignment=bootstrap_correlation(means.rating, items.simple_alignment, seed=seed),
        paired_accuracy=bootstrap.bootstrap_proportion(means.chose_solution, seed=seed),
        paired_chose_a=bootstrap.bootstrap_proportion(means.chose_a, seed=seed),
        solved_exact=bootstrap.bootstrap_proportion(means.exact, seed=seed),
        solved_partial=bootstrap.bootstrap_proportion(means.partial, seed=seed),
        solved_people=bootstrap_correlation(means.exact, items.percent_solved, seed=seed),
        solved_alignment=bootstrap_correlation(means.exact, items.simple_alignment, seed=seed),
    )


def compare_judges(grades: Mapping[str, pd.DataFrame], seed: int) -> list[JudgeAgreement]:
    """Return the agreement of each pair of judges, all of which received the same prompts."""
    agreements = []
    for models in combinations(grades, 2):
        first, second = (grades[model] for model in models)
        ratings = (frame.rating.groupby(level=0).mean() for frame in (first, second))
        r = bootstrap_correlation(*ratings, seed=seed)
        bootstrap_kappa = partial(bootstrap_statistic, compute_kappa, groups=first.index, seed=seed)
        kappas = (bootstrap_kappa(first[key], second[key]) for key in ("chose_solution", "exact"))
        agreements.append(JudgeAgreement(models, r, *kappas))
    return agreements
