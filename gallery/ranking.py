"""A search that swaps the kind of model: the best of each kind."""

from sklearn.datasets import load_breast_cancer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.tree import DecisionTreeClassifier

import onese

X, y = load_breast_cancer(return_X_y=True)
grids = [
    {"model": [LogisticRegression()], "model__C": [0.01, 0.1, 0.3, 1, 10]},
    {"model": [KNeighborsClassifier()], "model__n_neighbors": [3, 9, 27]},
    {"model": [DecisionTreeClassifier(random_state=0)], "model__max_depth": [2, 4, None]},
    {"model": [GaussianNB()]},
]
pipeline = Pipeline([("scale", StandardScaler()), ("model", LogisticRegression())])
onese.plot(GridSearchCV(pipeline, grids).fit(X, y)).save("ranking.png", dpi=150)
