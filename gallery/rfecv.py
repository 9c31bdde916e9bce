"""Recursive feature elimination, at the width of one journal column."""

from sklearn.datasets import load_breast_cancer
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.feature_selection import RFECV

import onese

X, y = load_breast_cancer(return_X_y=True)
X = X / X.std(axis=0)  # features are dropped by the size of their coefficients
elimination = RFECV(LinearDiscriminantAnalysis(), cv=10).fit(X, y)
onese.plot(elimination, width="single").save("rfecv.png", dpi=220)
