from itertools import product

import numpy as np
import pytest
import xgboost
from scipy.optimize import approx_fprime

from dga_platform.diagnosis.features import as_ppm
from dga_platform.diagnosis.models import belief_network
from dga_platform.diagnosis.models.adasyn import oversample
from dga_platform.diagnosis.models.dbn_xgboost import AdasynDbnXgboost
from dga_platform_tests.diagnosis.simulated import simulated_cases


@pytest.mark.parametrize(
    ("small", "apart", "treatment", "grows"),
    [
        (20, 0, "ADASYN", True),
        (3, 0, "ADASYN", True),
        (20, 50, "SMOTE: separated", True),
        (1, 0, "none: a single case", False),
        (98, 0, "none: balanced", False),
        (100, 0, "none: balanced", False),
    ],
)
def test_oversampling_copes_with_each_kind_of_class(small, apart, treatment, grows):
    codes = np.repeat([0, 1], [100, small])
    features = np.random.default_rng(0).normal(size=(len(codes), 2)) + apart * codes[:, None]
    more, more_codes, treatments = oversample(features, codes, seed=0)

    assert treatments == ["none: balanced", treatment]
    assert (more_codes == 1).sum() == (pytest.approx(100, abs=10) if grows else small)
    np.testing.assert_array_equal(more[: len(codes)], features)
    assert more[more_codes == 1].max() == features[codes == 1].max()


def test_one_contrastive_divergence_update_by_hand():
    # v = 1 gives p(h) = 3/4; h fires; p(v') = 3/4; p(h') = 1 / (1 + 3^-0.75).
    layer = np.array([[np.log(3)], [0.0]])
    direction, visible = belief_network.contrastive_divergence(layer, np.zeros(1), np.ones((1, 1)), np.array([[0.5]]))
    again = 1 / (1 + 3**-0.75)
    np.testing.assert_allclose(direction, [[0.75 - 0.75 * again], [0.75 - again]])
    np.testing.assert_allclose(visible, [0.25])


def test_a_trained_machine_gives_its_patterns_most_of_the_exact_probability():
    patterns = np.array([[1, 1, 0, 0], [0, 0, 1, 1]], np.float32)
    layer, visible_bias = belief_network.pretrain(patterns.repeat(10, axis=0), 3, 800, np.random.default_rng(0))
    every = np.array(list(product([0, 1], repeat=4)))
    weight = np.exp(every @ visible_bias) * (1 + np.exp(every @ layer[:-1] + layer[-1])).prod(axis=1)
    assert weight[[0b1100, 0b0011]].sum() / weight.sum() > 0.8


def test_fine_tuning_gradients_match_finite_differences():
    random = np.random.default_rng(0)
    inputs, targets = random.random((6, 3)), np.eye(2)[[0, 1] * 3]
    weights = random.normal(size=(3, 4, 3))

    def loss_and_gradients(flat):
        first, second, last = flat.reshape(3, 4, 3)
        return belief_network.loss_and_gradients([first, second, last[:, :2]], inputs, targets)

    numeric = approx_fprime(weights.ravel(), lambda flat: loss_and_gradients(flat)[0]).reshape(3, 4, 3)
    for exact, estimate in zip(loss_and_gradients(weights)[1], numeric, strict=True):
        np.testing.assert_allclose(exact, estimate[:, : exact.shape[1]], atol=1e-6)


def test_the_model_has_the_papers_shape():
    cases = simulated_cases(10, ("T1", "T2", "T3"), blur=1).iloc[:24]
    model = AdasynDbnXgboost(pretraining_steps=5, tuning_steps=5).fit(as_ppm(cases), cases.fault)
    booster = xgboost.Booster(model_file=bytearray(model.booster_))

    assert (model.first_layer_.shape, model.second_layer_.shape) == ((6, 50), (51, 50))
    assert (booster.num_boosted_rounds(), booster.num_features()) == (50, 50)
    assert model.resampling_.tolist() == ["none: balanced", "none: balanced", "ADASYN"]
