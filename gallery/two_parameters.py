"""A repeated-CV search over two parameters: a curve for each leaf size."""

from sklearn.datasets import make_friedman1
from sklearn.model_selection import GridSearchCV, RepeatedKFold
from sklearn.tree import DecisionTreeRegressor

import onese

X, y = make_friedman1(1000, noise=2, random_state=0)
search = GridSearchCV(
    DecisionTreeRegressor(random_state=0),
    {"max_depth": [1, 2, 3, 4, 5, 6, 7, 8, None], "min_samples_leaf": [1, 5, 20]},
    scoring="neg_mean_squared_error",
    cv=RepeatedKFold(n_splits=5, n_repeats=3, random_state=0),
).fit(X, y)
onese.plot(search, X, y, param="max_depth").save("two_parameters.png", dpi=150)
