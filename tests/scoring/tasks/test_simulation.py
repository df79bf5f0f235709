"""Tests of the default simulator."""

from random import Random

from scoring.tasks import get_task
from scoring.tasks.base import Answer
from scoring.tasks.simulation import NeighbourIndex, Simulator


def test_default_simulator_generates_valid_words(space):
    simulator = Simulator(NeighbourIndex(space), ["ocean"], [], 5, None, 60, 0, Random(0))
    words, _ = simulator.generate_answer()
    assert get_task("bridge").find_refusals(Answer(["ocean"], words, n=5), space) == []
