"""Tests of the task interface's data classes."""

import math

import pytest

from scoring import InvalidResponse
from scoring.tasks.base import Answer


@pytest.mark.parametrize("words", ["cheese", ["cheese", math.nan], [None]])
def test_answer_rejects_words_that_are_not_a_list_of_strings(words):
    with pytest.raises(InvalidResponse, match="list of strings"):
        Answer(["cottage", "swiss", "cake"], words)
