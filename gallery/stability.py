"""How firm the choice is: resampled splits, and margins from 0 to 2 SE."""

import numpy as np
from sklearn.datasets import load_diabetes

import onese

X, y = load_diabetes(return_X_y=True)
firmness = onese.stability(onese.ElasticNetPathCV(lambdas=np.geomspace(0.2, 50, 30)).fit(X, y))
firmness.plot().save("stability.png", dpi=150)
print(firmness)
