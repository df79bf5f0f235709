"""Simulated questionnaire answers."""

from random import Random
from statistics import NormalDist

from instrument.studies.models import Question

REMARKS = ["I pictured each word.", "I took whatever came first.", "No real strategy.", "Not sure."]


def answer_question(question: Question, ability: float, random: Random) -> str:
    """Return a random valid answer, or "" for a skipped one. `ability` raises Likert answers."""
    options = question.option_list
    if not question.required and random.random() < 0.2:
        return ""
    if question.kind == Question.Kind.NUMBER:
        low, high = question.minimum, question.maximum
        low = low if low is not None else 0 if high is None else min(0, high - 100)
        high = high if high is not None else low + 100
        return f"{min(max(round(random.triangular(low, high, low)), low), high):.15g}"
    if question.kind == Question.Kind.TEXT or not options:
        return random.choice(REMARKS)
    if question.kind == Question.Kind.LIKERT:
        quantile = NormalDist().cdf(random.gauss(0.2 * ability, 0.7))
        return str(min(int(quantile * len(options)) + 1, len(options)))
    if question.kind == Question.Kind.ATTENTION and random.random() < 0.92:
        return question.expected
    return random.choice(options)
