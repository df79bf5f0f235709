"""The bridge task's live meter and dashboard data."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from scoring import metrics
from scoring.spaces import Space
from scoring.spaces.foils import FOIL_SET_COUNT
from scoring.tasks.base import Answer, Result, Values
from scoring.tasks.bridge.baselines import Baselines, compute_baselines
from scoring.tasks.bridge.links import compute_link_strengths
from scoring.tasks.bridge.verdict import (
    LinkMatrix,
    build_verdict,
    compute_link_threshold,
    select_tip,
)
from scoring.tasks.feedback import (
    Context,
    Feedback,
    MeterResult,
    WordStatus,
    compare_with_range,
    find_closest_pair,
)
from scoring.tasks.prompts import clean_words
from scoring.words import clean, suggest

EVEN_PARSIMONY = 0.8  # The fraction of `parsimony_ceiling` from which words share the work evenly.
CHANCE_ALIGNMENT = 0.5
HIGH_ALIGNMENT = 0.75


class BridgeFeedback(Feedback):
    """Gives a verdict and a tip, and compares the scores with baselines."""

    percentile_columns = ("divergence", "alignment", "parsimony")

    def get_headline_scores(self, answer: Answer, result: Result, space: Space) -> Values:
        m, n = len(answer.prompts), answer.n or len(clean_words(answer.words))
        return {name: result.values[name] for name in self.task.get_headline_columns(m, n)}

    def read_meter(self, answer: Answer, space: Space) -> MeterResult:
        answer, targets = replace(answer, words=answer.words[: answer.n]), answer.prompts
        statuses = list(self._iter_statuses(answer, space))
        words = [status.word for status in statuses if status.status == "accepted"]
        result = self.task.score_headline(Answer(targets, words), space)
        values = self.get_headline_scores(answer, result, space)
        if not words:
            return MeterResult(statuses, values, list(targets))
        # For one word, divergence and parsimony are constants that would look like earned scores.
        variable_names = self.task.get_headline_columns(len(targets), len(words))
        values = {name: values[name] if name in variable_names else None for name in values}
        verdict = build_verdict(_build_links(answer, words, space))
        return MeterResult(statuses, values, verdict.unreached, verdict)

    def _iter_statuses(self, answer: Answer, space: Space) -> Iterator[WordStatus]:
        """Yield each word's status. A spelling suggestion is included only if it is valid."""
        refusals = {refusal.index: refusal for refusal in self.task.find_refusals(answer, space)}
        for index, word in enumerate(map(clean, answer.words)):
            if not word or index not in refusals:
                yield WordStatus(word, "accepted" if word else "empty")
                continue
            suggestion = suggest(word) if refusals[index].code == "unknown_word" else None
            if suggestion and self.task.find_refusals(Answer(answer.prompts, [suggestion]), space):
                suggestion = None
            yield WordStatus(word, "refused", refusals[index].reason, suggestion)

    def explain_result(self, answer: Answer, result: Result, space: Space) -> Context:
        if result.problem:
            return {}
        targets, words = answer.prompts, clean_words(answer.words)
        baselines = compute_baselines(self.task, tuple(clean_words(targets)), len(words), space)
        names = self.task.get_headline_columns(len(targets), len(words))
        links, closest_pair = _build_links(answer, words, space), find_closest_pair(words, space)
        similarity = metrics.similarities(space.embed(targets), space.embed(words))
        measures = _build_measures(result.values, baselines)
        return {
            "verdict": build_verdict(links),
            "tip": select_tip(links, closest_pair),
            "links": links,
            "idle_words": [
                word for index, word in enumerate(words) if not links.get_targets(index)
            ],
            "similarities": list(zip(targets, similarity.tolist(), strict=True)),
            "measures": {name: measures[name] for name in names},
            "shares": _build_shares(words, similarity) if "parsimony" in names else [],
            "foils": _compare_with_foils(targets, words, result, space),
            "machine_words": baselines.machine_words,
            "machine_scores": {name: baselines.machine_values[name] for name in names},
        }


def _build_links(answer: Answer, words: Sequence[str], space: Space) -> LinkMatrix:
    """Return the links of `words`, at the threshold for the number of words requested."""
    targets = [target for target in answer.prompts if clean(target)]
    strengths = compute_link_strengths(clean_words(targets), space.embed(words), space)
    return LinkMatrix(targets, words, strengths, compute_link_threshold(answer.n or len(words)))


def _build_measures(values: Context, baselines: Baselines) -> Context:
    """Return each headline score with its level and the marks of its gauge."""
    ceiling = values["parsimony_ceiling"]
    measures = {
        "divergence": compare_with_range(values["divergence"], baselines.divergence_range),
        "alignment": {
            "is_high": values["alignment"] >= HIGH_ALIGNMENT,
            "beaten_count": round(FOIL_SET_COUNT * values["alignment"]),
            "chance": CHANCE_ALIGNMENT,
        },
        "parsimony": {
            "is_high": values["parsimony"] >= EVEN_PARSIMONY * ceiling,
            "ceiling": ceiling,
        },
    }
    return {name: measure | {"value": values[name]} for name, measure in measures.items()}


def _build_shares(words: Sequence[str], similarity: metrics.Array) -> list[Context]:
    """Return each word's contribution, also as a fraction of the largest."""
    contributions = metrics.contributions(similarity).tolist()
    largest = max(contributions) or 1
    return [
        {"word": word, "contribution": contribution, "of_largest": contribution / largest}
        for word, contribution in zip(words, contributions, strict=True)
    ]


def _compare_with_foils(
    targets: Sequence[str], words: Sequence[str], result: Result, space: Space
) -> Context:
    foils = space.embed_matched_foils(clean_words(targets))
    similarity = metrics.similarities(foils.reshape(-1, foils.shape[-1]), space.embed(words))
    fits = metrics.fit(similarity.reshape(*foils.shape[:2], -1))
    return {"fit": result.values["fit"], "fits": fits.tolist(), "mean": float(fits.mean())}
