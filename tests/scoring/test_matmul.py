import os
import subprocess
import sys

import numpy as np

from scoring.matmul import create_multiplier, multiply_transposed


def test_multiply_matches_numpy():
    left, right = np.random.default_rng(0).integers(-9, 9, (2, 3, 200, 7)).astype(np.float32)
    expected = left @ right.swapaxes(1, 2)
    assert np.array_equal(multiply_transposed(left, right), expected)
    assert np.array_equal(multiply_transposed(left[0], right[0]), expected[0])
    assert np.array_equal(create_multiplier(right[0].copy())(left[0]), expected[0])
    assert multiply_transposed(left[0], right[0, :0]).shape == (200, 0)


def test_forked_child_scores_and_exits_without_telemetry(space):
    program = """
import multiprocessing, os, scoring, signal
answers = [(["ocean"], ["aardvark"])] * 200  # Enough to use several threads.
before = scoring.score_many(answers)
with multiprocessing.get_context("fork").Pool(1) as pool:
    assert pool.apply_async(scoring.score_many, [answers]).get(60) == before
assert os.environ["ORT_DISABLE_TELEMETRY"] == "1"
if os.fork():
    assert os.wait()[1] == 0
else:
    signal.alarm(60)
    assert scoring.score_many(answers) == before
"""
    environment = {name: os.environ[name] for name in os.environ if not name.startswith("ORT_")}
    assert subprocess.run([sys.executable, "-c", program], env=environment).returncode == 0
