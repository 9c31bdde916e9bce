"""A classification tree's whole pruning sequence, with its leaves on top."""

from sklearn.datasets import load_breast_cancer
from sklearn.tree import DecisionTreeClassifier

import onese

X, y = load_breast_cancer(return_X_y=True)
tree = onese.PrunedTreeCV(DecisionTreeClassifier(random_state=0)).fit(X, y)
onese.plot(tree).save("pruned_tree.png", dpi=150)
