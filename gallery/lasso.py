"""A fitted LassoCV, with the number of nonzero coefficients on top."""

from sklearn.datasets import load_diabetes
from sklearn.linear_model import LassoCV

import onese

X, y = load_diabetes(return_X_y=True)
display = onese.plot(LassoCV(cv=10).fit(X, y), X, y)
display.save("lasso.png", dpi=150)
print(display.selection_)
