"""The DAT's live meter and dashboard data."""

from scoring import metrics
from scoring.spaces import Space
from scoring.tasks import feedback
from scoring.tasks.base import Answer, Result
from scoring.tasks.dat.rules import COUNTED_WORDS, SPARE_WORD_REASON, partition_valid_words
from scoring.tasks.feedback import Context, Feedback, MeterResult, WordStatus
from scoring.words import clean, suggest

# The first and third quartile of `divergence` for the 141 people of Olson et al. (2021), study 1A,
# by space name. benchmarks/dat_norms.py computes them.
HUMAN_QUARTILES = {
    "associative": (0.783, 0.858),
    "minilm": (0.662, 0.725),
    "glove-840b": (0.747, 0.825),
}


class DatFeedback(Feedback):
    """Reports which words counted, and the distances between them."""

    percentile_columns = ("divergence",)

    def read_meter(self, answer: Answer, space: Space) -> MeterResult:
        statuses, words = _classify_words(answer, space)
        divergence = float(metrics.divergence(space.embed(words))) if len(words) > 1 else None
        return MeterResult(statuses[: answer.n], {"divergence": divergence})

    def explain_result(self, answer: Answer, result: Result, space: Space) -> Context:
        statuses, words = _classify_words(answer, space)
        context: Context = {"boxes": [status for status in statuses if status.status != "empty"]}
        if result.problem:
            return context
        vectors = space.embed(words)
        distances = 1 - metrics.similarities(vectors, vectors)
        return context | {
            "divergence": feedback.compare_with_range(
                result.values["divergence"], HUMAN_QUARTILES.get(space.name)
            ),
            "official": result.values["dat"],
            "counted": words,
            # The lower triangle of the distance matrix.
            "distances": [
                {"word": word, "to_earlier": distances[index, :index].tolist()}
                for index, word in enumerate(words)
            ],
            "tip": {"kind": "spread", **(feedback.find_closest_pair(words, space) or {})},
        }


def _classify_words(answer: Answer, space: Space) -> tuple[list[WordStatus], list[str]]:
    """Return the status of each input word, and the counted words."""
    valid_words, reasons = partition_valid_words(answer.words, space, any_text=False)
    statuses = []
    for word, reason in zip(map(clean, answer.words), reasons, strict=False):
        if not (word and reason):
            statuses.append(WordStatus(word, "accepted" if word else "empty"))
        elif reason == SPARE_WORD_REASON:
            statuses.append(WordStatus(word, "spare", reason))
        else:
            statuses.append(WordStatus(word, "refused", reason, suggest(word)))
    return statuses, valid_words[:COUNTED_WORDS]
