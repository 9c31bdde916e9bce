"""An L1-penalised logistic regression, scaled inside each fold."""

from sklearn.datasets import load_breast_cancer

import onese

X, y = load_breast_cancer(return_X_y=True)
onese.plot(onese.LogisticPathCV().fit(X, y)).save("logistic.png", dpi=150)
