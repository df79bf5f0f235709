import numpy as np
from sklearn.ensemble import GradientBoostingRegressor, RandomForestRegressor

from scoring.originality.trees import TreeEnsemble

FEATURES = np.random.default_rng(0).normal(size=(200, 4))
TARGET = FEATURES[:, 0] * FEATURES[:, 1] + 3


def test_forest_matches_scikit_learn():
    forest = RandomForestRegressor(5, random_state=0).fit(FEATURES[:100], TARGET[:100])
    trees = TreeEnsemble.from_sklearn(forest.estimators_, 1 / 5)
    np.testing.assert_allclose(trees.predict(FEATURES), forest.predict(FEATURES))


def test_boosted_trees_match_scikit_learn():
    boosted = GradientBoostingRegressor(n_estimators=9).fit(FEATURES, TARGET)
    trees = TreeEnsemble.from_sklearn(boosted.estimators_[:, 0], 0.1, TARGET.mean())
    np.testing.assert_allclose(trees.predict(FEATURES), boosted.predict(FEATURES))
