"""Nested cross-validation of lasso and ridge, beside what their own CV reported."""

from sklearn.datasets import make_regression

import onese

X, y = make_regression(150, 40, n_informative=4, noise=150, random_state=0)
models = {"Lasso": onese.ElasticNetPathCV(1), "Ridge": onese.ElasticNetPathCV(0)}
assessment = onese.assess(models, X, y, cv=10)
assessment.plot().save("nested.png", dpi=150)
print(assessment)
