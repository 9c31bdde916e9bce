"""Every cost-complexity pruning of a scikit-learn tree, from one pass over the grown tree."""

import heapq
from typing import Any

import numpy as np
from numpy.typing import ArrayLike


def leaves_at(fitted_tree: Any, alphas: ArrayLike) -> np.ndarray:
    """Count the leaves that refitting an unpruned tree with each ``ccp_alpha`` would leave."""
    return Pruning(fitted_tree.tree_).leaves(alphas)


class Pruning:
    """The weakest-link sequence of a grown ``tree_``.

    ``collapse`` holds, for each node, the least ``ccp_alpha`` at which it has no children.
    """

    def __init__(self, tree: Any) -> None:
        self.tree = tree
        self.is_split = tree.children_left >= 0
        splits = np.flatnonzero(self.is_split)
        self.parent = np.full(tree.node_count, -1)
        self.parent[tree.children_left[splits]] = self.parent[tree.children_right[splits]] = splits
        collapse = _weakest_links(tree, self.parent.tolist(), self.is_split)
        # ccp_alpha=0 prunes nothing, not even a split that gains nothing.
        self.collapse = np.where(self.is_split, np.maximum(collapse, np.finfo(float).tiny), 0.0)
        self.knots = np.sort(self.collapse[splits])

    def leaves(self, alphas: ArrayLike) -> np.ndarray:
        """Count the leaves at each alpha."""
        gone = np.searchsorted(self.knots, np.maximum(alphas, 0.0), side="right")
        return 1 + len(self.knots) - gone

    def between_knots(self) -> np.ndarray:
        """Return an alpha for each tree with a split: 0, then the knots' geometric means."""
        rounding = 1e-13 * self.tree.impurity[0]
        low, high = self.knots[:-1], self.knots[1:]
        apart = high > low * (1 + 1e-9) + rounding
        means = np.sqrt(np.maximum(low, rounding)[apart]) * np.sqrt(high[apart])
        return np.r_[0.0, means] if len(self.knots) else means

    def tree_at(self, alpha: float) -> Any:
        """Return a new ``tree_`` pruned at alpha, built as unpickling would build it."""
        make, arguments, state = self.tree.__reduce__()
        kept = (self.collapse[self.parent] > alpha) | (self.parent < 0)
        nodes, is_leaf = state["nodes"][kept], self.collapse[kept] <= alpha
        renumbered = np.cumsum(kept) - 1
        for side in ("left_child", "right_child"):
            nodes[side] = np.where(is_leaf, -1, renumbered[nodes[side]])
        nodes["feature"][is_leaf] = nodes["threshold"][is_leaf] = -2
        depth = int(self.tree.compute_node_depths()[kept].max()) - 1
        changes = {"nodes": nodes, "values": state["values"][kept], "node_count": len(nodes)}
        pruned = make(*arguments)
        pruned.__setstate__(state | changes | {"max_depth": depth})
        return pruned


def _weakest_links(tree: Any, parent: list[int], is_split: np.ndarray) -> np.ndarray:
    # Sums are taken in scikit-learn's order. People search over its knots, and exactly at a knot
    # the last bit decides whether a branch goes.
    weight = tree.weighted_n_node_samples
    risk = (weight * tree.impurity / weight[0]).tolist()
    left, right = tree.children_left.tolist(), tree.children_right.tolist()
    branch_risk, n_splits = [0.0] * len(risk), [-1] * len(risk)
    for leaf in np.flatnonzero(~is_split).tolist():
        node, amount = parent[leaf], risk[leaf]
        while node >= 0:
            branch_risk[node] += amount
            n_splits[node] += 1
            node = parent[node]

    # Pruning raises the ancestors' alphas, so their places in the queue are renewed only when due.
    splits = np.flatnonzero(is_split).tolist()
    queued = {node: (risk[node] - branch_risk[node]) / n_splits[node] for node in splits}
    queue = sorted((alpha, node) for node, alpha in queued.items())
    collapse, reached = [np.inf] * len(risk), -np.inf
    while queue:
        due, weakest = heapq.heappop(queue)
        if queued.get(weakest) != due:
            continue
        rise, removed = risk[weakest] - branch_risk[weakest], n_splits[weakest]
        if rise / removed > due:
            queued[weakest] = rise / removed
            heapq.heappush(queue, (rise / removed, weakest))
            continue
        reached = max(reached, due)
        branch = [weakest]
        for node in branch:
            if queued.pop(node, None) is not None:
                collapse[node] = reached
                branch += left[node], right[node]
        node = parent[weakest]
        while node >= 0:
            branch_risk[node] += rise
            n_splits[node] -= removed
            alpha = (risk[node] - branch_risk[node]) / n_splits[node]
            if alpha < queued[node]:  # only by rounding
                queued[node] = alpha
                heapq.heappush(queue, (alpha, node))
            node = parent[node]
    return np.array(collapse)
