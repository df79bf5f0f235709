"""Tests of DAT scoring."""

import math

import pytest
from wordfreq import zipf_frequency

from benchmarks import baseline
from scoring import load_space
from scoring.tasks import get_task
from scoring.tasks.base import Answer

DAT = get_task("dat")
VALID_WORDS = ["cat", "thimble", "dog", "law", "moon", "egg", "top hat"]


def test_score_counts_first_seven_valid_distinct_words(space):
    words = ["Cat", "cat", "asdfgh", "", "thim4ble", *VALID_WORDS[2:], "top-hat", "war"]
    result = DAT.score(Answer([], words), space)
    expected = pytest.approx(baseline.divergence(space.embed(VALID_WORDS)), abs=1e-5)
    frequency = pytest.approx(sum(zipf_frequency(word, "en") for word in VALID_WORDS) / 7)
    assert result.values == {
        "divergence": expected,
        "dat": None,
        "valid_words": 8,
        "word_frequency": frequency,
    }
    assert [i for i, word in enumerate(result.words) if word["counted"]] == [0, 4, 5, 6, 7, 8, 9]
    skipped = [word["skipped"] for word in result.words if word["skipped"]]
    causes = ["repeat", "dictionary", "empty", "repeat", "first seven"]
    assert all(cause in reason for cause, reason in zip(causes, skipped, strict=True))


def test_score_treats_inflections_as_distinct(space):
    assert DAT.score(Answer([], ["cat", "cats"]), space).values["valid_words"] == 2


def test_score_requires_seven_valid_words(space):
    answer = Answer([], [*VALID_WORDS[:6], "Zanzibar"])
    result = DAT.score(answer, space)
    assert result.values == {
        "divergence": None,
        "dat": None,
        "valid_words": 6,
        "word_frequency": None,
    }
    assert "is a name" in result.words[6]["skipped"]
    assert "has 6" in result.problem
    assert DAT.find_refusals(answer, space) == []
    assert DAT.score(answer, space, any_text=True).values["divergence"] > 0


def test_score_many_isolates_oversized_answer(space):
    oversized, valid = DAT.score_many(
        [Answer([], ["cat"] * 10_000), Answer([], VALID_WORDS)], space
    )
    assert "10,000" in oversized.problem
    assert valid == DAT.score(Answer([], VALID_WORDS), space)


def test_dat_column_is_empty_for_official_vectors_without_dictionary(tmp_path, monkeypatch):
    monkeypatch.setenv("BISOCIATE_CACHE", str(tmp_path))
    cosines = [1, 1 - 0.8787, 1 - 0.1983, 0, -0.2, -0.4, -0.6]
    lines = [
        f"{word.replace(' ', '')} {cosine} {math.sqrt(1 - cosine**2)}"
        for word, cosine in zip(VALID_WORDS, cosines, strict=True)
    ]
    (tmp_path / "like-840B.txt").write_text("\n".join(lines))
    values = DAT.score(Answer([], VALID_WORDS), load_space(tmp_path / "like-840B.txt")).values
    assert values["divergence"] > 0
    assert values["dat"] is None
