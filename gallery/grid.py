"""A grid over an SVM's C and gamma, with the region inside the threshold outlined."""

from sklearn.datasets import make_moons
from sklearn.model_selection import GridSearchCV
from sklearn.svm import SVC

import onese

X, y = make_moons(300, noise=0.35, random_state=0)
grid = {"C": [0.03, 0.1, 1, 10, 100], "gamma": [0.01, 0.1, 0.3, 1, 3, 30]}
search = GridSearchCV(SVC(), grid).fit(X, y)
onese.plot(search).save("grid.png", dpi=150)
