"""How firm the choice is: resampled splits, and margins from 0 to 2 SE."""

from sklearn.datasets import load_diabetes

import onese

X, y = load_diabetes(return_X_y=True)
firmness = onese.stability(onese.ElasticNetPathCV().fit(X, y))
firmness.plot().save("stability.png", dpi=150)
print(firmness)
