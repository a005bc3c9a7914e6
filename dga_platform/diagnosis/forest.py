"""Extremely randomised trees, held as plain arrays."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from scipy.sparse import csr_array
from sklearn.ensemble import ExtraTreesRegressor
from sklearn.tree._tree import NODE_DTYPE, Tree

TREES, FEATURES_TRIED = 300, 8
EXPLAINING_TREES = 30
_LINKS = ("left_child", "right_child", "feature")


@dataclass(frozen=True)
class Forest:
    links: np.ndarray  # [nodes, _LINKS]
    thresholds: np.ndarray
    values: np.ndarray  # [nodes, targets]
    starts: np.ndarray  # each tree's first node, and the end
    features: np.ndarray  # their number

    @classmethod
    def grown(cls, features: np.ndarray, targets: np.ndarray) -> Self:
        forest = ExtraTreesRegressor(TREES, max_features=FEATURES_TRIED, random_state=0).fit(features, targets)
        trees = [each.tree_ for each in forest]
        links = [np.column_stack([tree.children_left, tree.children_right, tree.feature]) for tree in trees]
        return cls(
            np.vstack(links).astype(np.int32),
            np.concatenate([tree.threshold for tree in trees]),
            np.vstack([tree.value[:, :, 0] for tree in trees]).astype(np.float32),
            np.cumsum([0, *(tree.node_count for tree in trees)]),
            np.array(features.shape[1]),
        )

    def predict(self, features: np.ndarray) -> np.ndarray:
        features, total = self._checked(features), np.zeros((len(features), self.values.shape[1]), np.float32)
        for tree, values in self._trees:
            total += values.take(tree.apply(features), axis=0)
        return total / len(self._trees)

    def contributions(self, features: np.ndarray, targets: np.ndarray) -> np.ndarray:
        """[rows, features]: how far the splits on each feature moved each row's value of its own target."""
        features, total = self._checked(features), np.zeros(features.shape)
        trees, width = self._trees[:EXPLAINING_TREES], int(self.features)
        for tree, values in trees:
            parents = np.flatnonzero(tree.children_left >= 0)
            children = np.concatenate([tree.children_left[parents], tree.children_right[parents]])
            parents = np.tile(parents, 2)
            paths, moves = csr_array(tree.decision_path(features)), values[children] - values[parents]
            for target in np.unique(targets):
                by_node = csr_array((moves[:, target], (children, tree.feature[parents])), (len(values), width))
                total[targets == target] += (paths[targets == target] @ by_node).toarray()
        return total / len(trees)

    def _checked(self, features: np.ndarray) -> np.ndarray:
        if features.shape[1] != self.features:
            raise ValueError("the stored forest is damaged")
        return np.ascontiguousarray(features, np.float32)

    @cached_property
    def _trees(self) -> list[tuple[Tree, np.ndarray]]:
        """scikit-learn's compiled trees, which it can only save as pickles, rebuilt from the arrays."""
        features, trees = int(self.features), []
        for start, end in zip(self.starts[:-1], self.starts[1:], strict=True):
            nodes = np.zeros(end - start, NODE_DTYPE)
            nodes["threshold"] = self.thresholds[start:end]
            for name, links in zip(_LINKS, self.links[start:end].T, strict=True):
                nodes[name] = links
            tree = Tree(features, np.ones(1, np.intp), 1)
            state = {"max_depth": _depth(nodes, features), "node_count": len(nodes), "nodes": nodes}
            tree.__setstate__(state | {"values": np.zeros((len(nodes), 1, 1))})
            trees.append((tree, self.values[start:end]))
        return trees


def _depth(nodes: np.ndarray, features: int) -> int:
    """The tree's depth. The compiled walk checks no index, so a tree that points outside itself is refused here."""
    level, depth = np.zeros(1, int), 0
    while len(level := level[nodes["left_child"][level] != -1]):
        left, right, feature = (nodes[name][level] for name in _LINKS)
        children = np.concatenate([left, right])
        if (
            not ((np.tile(level, 2) < children) & (children < len(nodes))).all()
            or not 0 <= feature.min() <= feature.max() < features
        ):
            raise ValueError("the stored forest is damaged")
        level, depth = np.unique(children), depth + 1
    return depth
