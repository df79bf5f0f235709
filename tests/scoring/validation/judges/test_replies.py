import pytest

from scoring.validation.judges.experiments import Trial
from scoring.validation.judges.replies import parse_choice, parse_rating


@pytest.mark.parametrize(
    ("reply", "rating"),
    [
        ("8", 8),
        (" **10**.\n", 10),
        ("Rating: 7.5", 7.5),
        ("9\n\nAll 3 words form compounds.", 9),
        ("I would give it 6 out of 10.", 6),
        ("10/10", 10),
        ("8 - a strong link", 8),
        ("<think>3?\n4</think>9", 9),
        ("", None),
        ("11", None),
        ("0", None),
        ("-3", None),
        ("7-8/10", None),
        ("7 or 8 out of 10", None),
        ("8/100", None),
        ("It connects all 3 words.", None),
        ("1. Cottage cheese is a food", None),
        ("1 = No connection at all\n5 = Weak", None),
        ("<think>perhaps\n7", None),
    ],
)
def test_parse_rating_requires_exactly_one_rating(reply, rating):
    assert parse_rating(reply) == rating


@pytest.mark.parametrize(
    ("reply", "choice"),
    [
        ("A", "A"),
        ("b", "B"),
        ("**B**.", "B"),
        ("A) cheese", "A"),
        ("The answer is B.", "B"),
        ("Option A\nIt makes three compounds.", "A"),
        ("A good choice is hard to make", None),
        ("A or B", None),
        ("A) cheese\nB) gravel", None),
        ("Both", None),
        ("", None),
    ],
)
def test_parse_choice_requires_exactly_one_choice(reply, choice):
    assert parse_choice(reply) == choice


@pytest.mark.parametrize(
    ("reply", "exact", "partial"),
    [
        ("**Ice**.", True, True),
        ("The word is ice.", False, True),
        ("A nice choice", False, False),
        ("???", None, None),
    ],
)
def test_solving_is_graded_by_exact_and_partial_match(reply, exact, partial):
    trial = Trial(0, 0, ["cream", "skate", "water"], ["ice"], "gravel", True)
    grades = trial.grade_replies("", "", reply)
    assert (grades["exact"], grades["partial"]) == (exact, partial)
