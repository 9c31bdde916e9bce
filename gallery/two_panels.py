"""Coefficient paths beside the CV curve, across two journal columns and in one."""

from sklearn.datasets import load_breast_cancer

import onese

X, y = load_breast_cancer(return_X_y=True, as_frame=True)
X = X.filter(like="mean").rename(columns=lambda name: name.removeprefix("mean "))
lasso = onese.LogisticPathCV().fit(X, y.map({0: "malignant", 1: "benign"}))
display = onese.plot(lasso, paths=True, against="log", width="double")
display.save("two_panels.png", dpi=200)
print(display.caption())
onese.plot(lasso, paths=True, width="single").save("two_panels_narrow.png", dpi=200)
