"""Tests of task discovery and lookup."""

import pytest

from scoring import ScoringError
from scoring.tasks import TASKS, get_task


def test_get_task_lists_registered_tasks_for_unknown_name():
    assert TASKS.keys() >= {"bridge", "rat", "dat"}
    with pytest.raises(ScoringError, match="bridge"):
        get_task("brigde")
