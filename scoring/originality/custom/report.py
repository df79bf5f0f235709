"""Build the training report: accuracy beside the raters' agreement, and the paper's figures."""

from collections.abc import Sequence
from dataclasses import asdict
from functools import partial
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from scoring.originality.custom.evaluation import FOLD_COUNT, Evaluation
from scoring.originality.custom.features import FeatureConfig
from scoring.reports import GREY, Chart, Report, ReportTable, Section

# Test R² for Dutch brick responses in the method's source paper, which split by rating.
PAPER_R2 = {"Ridge": 0.57, "LASSO": 0.57, "Random forest": 0.75}
MAX_PLOTTED_FEATURES = 12
MAX_POINT_LABELS = 30


def build_report(
    evaluations: Sequence[Evaluation], config: FeatureConfig, seed: int, notes: Sequence[str]
) -> Report:
    """Return the report for `evaluations`. `notes` are appended to its overview."""
    overview = ReportTable(
        "The saved method for each object, on responses that it had not seen.",
        ("Object", "Distinct responses", "Method", "R²", "r", "Raters' r", "ICC of their mean"),
        [_build_overview_row(evaluation) for evaluation in evaluations],
    )
    method = (
        "Near-duplicates are merged, and each distinct response has the mean of its ratings. 70% "
        f"of them train each method, with settings chosen by {FOLD_COUNT}-fold cross-validation, "
        "and the other 30% test it. The method with the best cross-validated R² is fitted again to "
        "all responses, and saved. Frequencies are counted over the whole file; they use no rating."
    )
    leakage_note = (
        "The split by rating leaks: ratings of one response fall on both sides, so a model is "
        "tested on what it has memorised. It is shown only for comparison with the paper's "
        "figures, which are for Dutch uses of a brick. Do not quote it as accuracy."
    )
    summary = " ".join(
        f"{evaluation.dataset.source.name}: R² = {evaluation.best.metrics['r2_test']:.2f} on "
        f"{len(evaluation.test):,} unseen responses ({evaluation.best.method.name})."
        for evaluation in evaluations
    )
    sections = [Section("Overview", [overview, method, leakage_note, *notes])]
    sections += map(_build_section, evaluations)
    objects = {item.dataset.source.name: _collect_metrics(item) for item in evaluations}
    settings: dict[str, Any] = {"space": config.space.identity, "language": config.language}
    settings |= {"merge_distance": config.merge_distance, "seed": seed}
    return Report("Originality model", summary, sections, {"objects": objects}, settings)


def _build_overview_row(evaluation: Evaluation) -> tuple[Any, ...]:
    dataset, best, agreement = evaluation.dataset, evaluation.best, evaluation.agreement
    correlations = sorted(pair.r for pair in agreement.pairs if pair.r is not None)
    limits = dict.fromkeys(f"{r:.2f}" for r in correlations[:1] + correlations[-1:])
    accuracy = best.method.name, best.metrics["r2_test"], best.metrics["r_test"]
    reliability = " to ".join(limits) or None, agreement.icc_average
    return dataset.source.name, len(dataset.means), *accuracy, *reliability


def _collect_metrics(evaluation: Evaluation) -> dict[str, Any]:
    methods = {r.method.name: {"settings": r.params, **r.metrics} for r in evaluation.results}
    return {
        "answers": len(evaluation.dataset.source.responses),
        "distinct_responses": len(evaluation.dataset.means),
        "test_responses": len(evaluation.test),
        "raters": evaluation.dataset.source.raters,
        "agreement": asdict(evaluation.agreement),
        "best": evaluation.best.method.name,
        "methods": methods,
    }


def _build_section(evaluation: Evaluation) -> Section:
    source, agreement = evaluation.dataset.source, evaluation.agreement
    accuracy = ReportTable(
        f"Accuracy for {source.name}. The test set has {len(evaluation.test):,} responses.",
        (
            "Method",
            "R² cross-validated",
            "R² training",
            "R² test",
            "r test",
            "R² split by rating (leaking)",
            "The paper's R² (leaking)",
        ),
        [
            (result.method.name, *result.metrics.values(), PAPER_R2.get(result.method.name))
            for result in evaluation.results
        ],
    )
    rows = [
        (f"r, {source.raters[pair.first]} with {source.raters[pair.second]}", pair.n, pair.r)
        for pair in agreement.pairs
        if pair.n
    ]
    iccs = {"one rater": agreement.icc_single, "the raters' mean": agreement.icc_average}
    rows += [(f"ICC of {name} ({agreement.model})", agreement.n, icc) for name, icc in iccs.items()]
    caption = "Agreement between raters, over single answers."
    raters = ReportTable(caption, ("Measure", "Answers", "Value"), rows)
    chart_specs = {
        "Predicted against rated, for the test responses. The line is equality.": (_draw_fit, 1.9),
        "The distribution of single ratings.": (_draw_ratings, 2.0),
        "The most important features: absolute standardised coefficients for ridge and LASSO, "
        "share of variance reduction for the forest.": (_draw_importance, 2.8),
        "Responses on the two dimensions that matter most to the forest, coloured by mean rating. "
        "The commonest are labelled where there is room.": (_draw_embedding_map, 4.5),
    }
    charts = [
        Chart(text, partial(draw, evaluation), (7.0, height))
        for text, (draw, height) in chart_specs.items()
    ]
    no_agreement = "No answer has two ratings, so agreement is unknown."
    return Section(source.name, [accuracy, raters if agreement.n else no_agreement, *charts])


def _draw_fit(evaluation: Evaluation, figure: Figure) -> None:
    panels = figure.subplots(1, len(evaluation.results), sharex=True, sharey=True)
    for axes, result in zip(panels, evaluation.results, strict=True):
        axes.axline((1, 1), slope=1, color=GREY, linewidth=0.6)
        rated = evaluation.dataset.means[evaluation.test]
        axes.scatter(rated, result.predicted, s=4, alpha=0.35, linewidths=0)
        axes.set(title=f"{result.method.name}\nR² = {result.metrics['r2_test']:.2f}")
        axes.set_xlabel("Rated")
    panels[0].set_ylabel("Predicted")


def _draw_ratings(evaluation: Evaluation, figure: Figure) -> None:
    ratings = evaluation.dataset.source.ratings
    axes = figure.subplots()
    counts, _ = np.histogram(ratings[~np.isnan(ratings)], np.arange(-0.5, 6))
    axes.bar_label(axes.bar(range(6), counts), fmt="{:,.0f}")
    axes.set(xlabel="Rating, to the nearest whole number (0 is invalid)", ylabel="Ratings")


def _get_importances(evaluation: Evaluation) -> dict[str, Any]:
    return {r.method.name: r.importance for r in evaluation.results if r.method.name in PAPER_R2}


def _draw_importance(evaluation: Evaluation, figure: Figure) -> None:
    names, importances = evaluation.dataset.features.names, _get_importances(evaluation)
    panels = figure.subplots(1, len(importances))
    for axes, (method, importance) in zip(panels, importances.items(), strict=True):
        top = np.argsort(importance)[-MAX_PLOTTED_FEATURES:]
        axes.barh([names[i] for i in top], importance[top])
        axes.set_title(method)


def _draw_embedding_map(evaluation: Evaluation, figure: Figure) -> None:
    features = evaluation.dataset.features
    importance = _get_importances(evaluation)["Random forest"][: features.vectors.shape[1]]
    x_index, y_index = np.argsort(-importance)[:2]
    points = features.vectors[:, [x_index, y_index]]
    axes = figure.subplots()
    x, y = points.T
    scatter = axes.scatter(x, y, c=evaluation.dataset.means, s=7, alpha=0.5, linewidths=0)
    figure.colorbar(scatter, label="Mean rating")
    axes.set(xlabel=features.names[x_index], ylabel=features.names[y_index])
    label_size = np.ptp(points, axis=0) * (0.17, 0.05)
    labelled: list[int] = []
    for row in range(len(points)):  # Rows are in descending order of frequency.
        is_clear = (abs(points[labelled] - points[row]) > label_size).any(axis=1).all()
        if is_clear and len(labelled) < MAX_POINT_LABELS:
            labelled.append(row)
            box = {"facecolor": "white", "alpha": 0.7, "linewidth": 0, "pad": 1}
            axes.annotate(features.texts[row][:22], points[row], ha="center", fontsize=7, bbox=box)
