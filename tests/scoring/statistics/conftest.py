import numpy as np
import pytest


@pytest.fixture
def noise():
    return np.random.default_rng(0).normal(size=(4, 500))
