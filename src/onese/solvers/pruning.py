"""Every cost-complexity pruning of a scikit-learn tree, from one pass over the grown tree."""

import heapq
from collections.abc import Iterator
from typing import Protocol

import numpy as np
from numpy.typing import ArrayLike


class Nodes(Protocol):
    """The arrays of a grown tree, as scikit-learn's ``tree_`` has them."""

    node_count: int
    children_left: np.ndarray
    children_right: np.ndarray
    impurity: np.ndarray
    weighted_n_node_samples: np.ndarray

    def compute_node_depths(self) -> np.ndarray: ...

    def __reduce__(self) -> tuple[type, tuple[object, ...], dict[str, np.ndarray]]: ...


class Pruning:
    """The weakest-link sequence of a grown ``tree_``.

    ``collapse`` holds, for each node, the least ``ccp_alpha`` at which it has no children.
    """

    def __init__(self, tree: Nodes) -> None:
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

    def climb(self, leaves: np.ndarray, alphas: np.ndarray) -> Iterator[tuple[np.ndarray, ...]]:
        """Follow rows from their leaves to the root, a level at a time.

        Each item has the rows still climbing, their nodes, and the position of the first of the
        ascending ``alphas`` at which each of those nodes has no children.
        """
        rows, nodes, step = np.arange(len(leaves)), leaves, np.searchsorted(alphas, self.collapse)
        while len(rows):
            yield rows, nodes, step[nodes]
            rows, nodes = rows[nodes > 0], self.parent[nodes[nodes > 0]]

    def nodes_at(self, leaves: np.ndarray, alphas: np.ndarray, size: int) -> Iterator[np.ndarray]:
        """Yield the (alphas, rows) nodes that rows end in, for ``size`` alphas at a time."""
        rows, nodes, steps = map(np.concatenate, zip(*self.climb(leaves, alphas), strict=True))
        order = steps.argsort()
        rows, nodes, steps, latest = rows[order], nodes[order], steps[order], leaves
        for start in range(0, len(alphas), size):
            block = np.tile(latest, (len(alphas[start : start + size]), 1))
            moves = slice(*np.searchsorted(steps, [start, start + len(block)]))
            # A node is numbered before its children, so the least number is the highest node.
            np.minimum.at(block, (steps[moves] - start, rows[moves]), nodes[moves])
            latest = np.minimum.accumulate(block, out=block)[-1]
            yield block

    def tree_at(self, alpha: float) -> Nodes:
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


def _weakest_links(tree: Nodes, parent: list[int], is_split: np.ndarray) -> np.ndarray:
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
