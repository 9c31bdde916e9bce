"""The minimum, the 1-SE choice and a practical tolerance of 2%, with a band."""

from sklearn.datasets import load_diabetes
from sklearn.linear_model import LassoCV

import onese

X, y = load_diabetes(return_X_y=True)
rules = [onese.OneSE(), onese.Tolerance(relative=0.02)]
onese.plot(LassoCV(cv=10).fit(X, y), X, y, rule=rules, band=True).save("rules.png", dpi=150)
