"""Random forests and extremely randomised trees on log ratios, shares and the point in Duval's pentagon."""

from functools import cached_property

import numpy as np
from scipy.sparse import csr_array
from sklearn.ensemble import ExtraTreesRegressor, RandomForestRegressor
from sklearn.tree._tree import NODE_DTYPE, Tree

from dga_platform.diagnosis.features import RATIOS, as_frame, gas_features
from dga_platform.diagnosis.models.base import FaultClassifier
from dga_platform.standards.duval import pentagon_centroid
from dga_platform.standards.samples import Samples

_LINKS = ("left_child", "right_child", "feature")
_FAMILY = {"D1": "D", "D2": "D", "T1": "T", "T2": "T", "T3": "T"}
EXPLAINING_TREES = 30


class RatioForest(FaultClassifier):
    """`extra` chooses random thresholds on all the cases, in place of the best thresholds on bootstrap samples.

    The trees fit the class and its family (discharge, thermal) together, so a split that separates arcing from
    heating counts for more than one that separates two temperatures.
    """

    rows_per_batch = 8192

    def __init__(self, extra: bool = True, offset_ppm: float = 1.0, trees: int = 200, seed: int = 0) -> None:
        self.extra, self.offset_ppm, self.trees, self.seed = extra, offset_ppm, trees, seed

    def ratio_contributions(self, ppm: np.ndarray, labels: np.ndarray) -> np.ndarray:
        """[rows, RATIOS]: how far the splits on each ratio moved each row's probability of its label."""
        codes = np.searchsorted(self.classes_, labels)
        by_label = {code: (np.flatnonzero(codes == code), self._features(ppm[codes == code])) for code in set(codes)}
        total, trees = np.zeros((len(ppm), len(RATIOS))), min(self.trees, EXPLAINING_TREES)
        for tree, values in self._trees[:trees]:
            parents = np.flatnonzero((tree.children_left >= 0) & (tree.feature < len(RATIOS)))
            moves = np.zeros((len(values), values.shape[1], len(RATIOS)))
            for children in (tree.children_left[parents], tree.children_right[parents]):
                moves[children, :, tree.feature[parents]] = values[children] - values[parents]
            for code, (rows, features) in by_label.items():
                total[rows] += csr_array(tree.decision_path(features)) @ moves[:, code]
        return total / trees

    def _fit(self, ppm: np.ndarray, codes: np.ndarray, groups: np.ndarray) -> None:
        self.__dict__.pop("_trees", None)
        classes = len(self.classes_)
        family = np.unique([_FAMILY.get(label, label) for label in self.classes_], return_inverse=True)[1]
        targets = np.hstack([np.eye(classes), np.eye(family.max() + 1)[family]])[codes]
        kind, tried = (ExtraTreesRegressor, 6) if self.extra else (RandomForestRegressor, 4)
        forest = kind(self.trees, max_features=tried, random_state=self.seed).fit(self._features(ppm), targets)
        trees = [each.tree_ for each in forest]
        self.links_ = np.vstack(
            [np.column_stack([t.children_left, t.children_right, t.feature]) for t in trees]
        ).astype(np.int32)
        self.thresholds_ = np.concatenate([tree.threshold for tree in trees])
        self.values_ = np.vstack([tree.value[:, :classes, 0] for tree in trees]).astype(np.float32)
        self.starts_ = np.cumsum([0, *(tree.node_count for tree in trees)])

    def _probabilities(self, ppm: np.ndarray) -> np.ndarray:
        features = self._features(ppm)
        total = np.zeros((len(ppm), len(self.classes_)), np.float32)
        for tree, values in self._trees:
            total += values.take(tree.apply(features), axis=0)
        return total / self.trees

    def _features(self, ppm: np.ndarray) -> np.ndarray:
        centroid = np.nan_to_num(pentagon_centroid(Samples.from_frame(as_frame(ppm))))
        return np.ascontiguousarray(np.hstack([gas_features(ppm, self.offset_ppm), centroid]), np.float32)

    @cached_property
    def _trees(self) -> list[tuple[Tree, np.ndarray]]:
        """scikit-learn's compiled trees, which it can only save as pickles, rebuilt from the arrays."""
        features, trees = self._features(np.ones((1, 5))).shape[1], []
        for start, end in zip(self.starts_[:-1], self.starts_[1:], strict=True):
            nodes = np.zeros(end - start, NODE_DTYPE)
            nodes["threshold"] = self.thresholds_[start:end]
            for name, links in zip(_LINKS, self.links_[start:end].T, strict=True):
                nodes[name] = links
            tree = Tree(features, np.ones(1, np.intp), 1)
            state = {"max_depth": _depth(nodes, features), "node_count": len(nodes), "nodes": nodes}
            tree.__setstate__(state | {"values": np.zeros((len(nodes), 1, 1))})
            trees.append((tree, self.values_[start:end]))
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
