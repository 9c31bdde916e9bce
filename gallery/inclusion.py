"""Would these features be picked again? The whole procedure, repeated on subsamples."""

from sklearn.datasets import load_diabetes

import onese

X, y = load_diabetes(return_X_y=True, as_frame=True)
kept = onese.inclusion(onese.ElasticNetPathCV(), X, y)
kept.plot().save("inclusion.png", dpi=150)
print(kept.caption())
