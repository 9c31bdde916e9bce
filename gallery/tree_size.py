"""A grid search against the number of leaves, with each split and the training error."""

from sklearn.datasets import load_diabetes
from sklearn.model_selection import GridSearchCV, KFold
from sklearn.tree import DecisionTreeRegressor

import onese

X, y = load_diabetes(return_X_y=True)
search = GridSearchCV(
    DecisionTreeRegressor(random_state=0),
    {"max_leaf_nodes": range(2, 21)},
    scoring="neg_mean_squared_error",
    cv=KFold(5, shuffle=True, random_state=1),
    return_train_score=True,
).fit(X, y)
onese.plot(search, X, y, against="size", splits=True, train=True).save("tree_size.png", dpi=150)
