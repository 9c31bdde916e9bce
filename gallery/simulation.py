"""Three true coefficients (50, 30 and −20) among 30: what each choice recovers."""

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd

import onese

rng = np.random.default_rng(0)
names = ["true 50", "true 30", "true −20", *(f"noise {i}" for i in range(1, 28))]
X = pd.DataFrame(rng.normal(size=(150, 30)), columns=names)
y = X[names[:3]] @ [50, 30, -20] + rng.normal(0, 40, 150)
lasso = onese.ElasticNetPathCV().fit(X, y)

_, (left, right) = plt.subplots(1, 2, figsize=(10, 4), layout="constrained")
onese.plot(lasso, ax=left)
onese.plot_path(lasso, ax=right).save("simulation.png", dpi=150)
