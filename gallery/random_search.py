"""A random search over three parameters, ranked by measured size."""

from scipy.stats import loguniform, randint
from sklearn.datasets import make_friedman1
from sklearn.model_selection import RandomizedSearchCV
from sklearn.tree import DecisionTreeRegressor

import onese

X, y = make_friedman1(500, noise=2, random_state=0)
space = {
    "max_depth": randint(2, 12),
    "min_samples_leaf": randint(2, 25),
    "ccp_alpha": loguniform(0.01, 1),
}
search = RandomizedSearchCV(
    DecisionTreeRegressor(random_state=0),
    space,
    n_iter=50,
    scoring="neg_mean_squared_error",
    random_state=0,
).fit(X, y)
onese.plot(search, X, y, simpler="size").save("random_search.png", dpi=150)
