"""A random search over four parameters of a boosted model: a panel for each."""

from scipy.stats import loguniform, randint, uniform
from sklearn.datasets import load_diabetes
from sklearn.ensemble import GradientBoostingRegressor
from sklearn.model_selection import RandomizedSearchCV

import onese

X, y = load_diabetes(return_X_y=True)
space = {
    "max_depth": randint(1, 7),
    "n_estimators": randint(5, 40),
    "learning_rate": loguniform(0.03, 0.5),
    "subsample": uniform(0.4, 0.6),
}
booster = GradientBoostingRegressor(max_features=3, random_state=0)
search = RandomizedSearchCV(booster, space, n_iter=30, random_state=0).fit(X, y)
onese.plot(search, width="double").save("profiles.png", dpi=150)
