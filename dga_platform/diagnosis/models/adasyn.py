"""ADASYN one class at a time, since imbalanced-learn gives up on all classes when it cannot treat one."""

import numpy as np
from imblearn.over_sampling import ADASYN, SMOTE

NEIGHBOURS = 5


def oversample(features: np.ndarray, codes: np.ndarray, seed: int) -> tuple[np.ndarray, np.ndarray, list[str]]:
    """The rows followed by synthetic ones that about level the classes, their codes, and each class's treatment."""
    parts, labels, treatments = [features], [codes], []
    for code in np.unique(codes):
        synthetic, treatment = _synthesise(features, codes, code, seed)
        parts.append(synthetic)
        labels.append(np.full(len(synthetic), code))
        treatments.append(treatment)
    return np.concatenate(parts), np.concatenate(labels), treatments


def _synthesise(features: np.ndarray, codes: np.ndarray, code: int, seed: int) -> tuple[np.ndarray, str]:
    counts = np.bincount(codes)
    if counts[code] == counts.max():
        return features[:0], "none: balanced"
    if counts[code] == 1:
        return features[:0], "none: a single case"
    wanted, neighbours = {code: counts.max()}, int(min(NEIGHBOURS, counts[code] - 1))
    try:
        sampler = ADASYN(sampling_strategy=wanted, n_neighbors=neighbours, random_state=seed)
        return sampler.fit_resample(features, codes)[0][len(codes) :], "ADASYN"
    except RuntimeError:  # no case has a neighbour of another class, so ADASYN's weights are 0/0
        sampler = SMOTE(sampling_strategy=wanted, k_neighbors=neighbours, random_state=seed)
        return sampler.fit_resample(features, codes)[0][len(codes) :], "SMOTE: separated"
    except ValueError:  # every case's quota of new samples rounds to zero
        return features[:0], "none: balanced"
