"""Learns what to add to popularity's log-odds: a linear model, then a small network, then boosted trees."""

import numpy as np
from scipy.special import expit
from sklearn.ensemble import HistGradientBoostingClassifier

from mirlink.models.stacked.features import Singles
from mirlink.models.stacked.lessons import Lesson


class Network:
    """One hidden layer beside a linear term, fitted by Adam to the logistic loss with an offset.

    scikit-learn's network takes no offset, so it could not start from popularity.
    """

    def __init__(
        self,
        inputs: Singles,
        labels: Singles,
        offset: Singles,
        rng: np.random.Generator,
        units: int = 64,
        steps: int = 1500,
        rate: float = 0.01,
        decay: float = 0.5,
        batch: int = 256,
    ) -> None:
        width = inputs.shape[1]
        self.hidden = rng.standard_normal((width, units), dtype=np.float32) * (0.5 / width**0.5)
        self.output, self.linear = np.zeros(units, np.float32), np.zeros(width, np.float32)
        weights = self.hidden, self.output, self.linear
        means, squares = ([np.zeros_like(each) for each in weights] for _ in range(2))
        steps = min(steps, 12 * len(labels) // batch + 1)
        order = np.concatenate(
            [rng.permutation(len(labels)) for _ in range(steps * batch // len(labels) + 1)]
        )
        for step, rows in enumerate(order[: steps * batch].reshape(steps, batch)):
            x = inputs[rows]
            active = np.maximum(x @ self.hidden, 0)
            error = expit(active @ self.output + x @ self.linear + offset[rows]) - labels[rows]
            gradients = x.T @ ((active > 0) * error[:, None]) * self.output, error @ active, error @ x
            size = rate * (1 - step / steps)
            for weight, mean, square, gradient in zip(weights, means, squares, gradients, strict=True):
                mean += 0.1 * (gradient - mean)
                square += 0.01 * (gradient * gradient - square)
                weight *= 1 - size * decay
                weight -= size * mean / (np.sqrt(square / (1 - 0.99 ** (step + 1))) + 1e-3)

    def __call__(self, inputs: Singles) -> Singles:
        scores: Singles = np.maximum(inputs @ self.hidden, 0) @ self.output + inputs @ self.linear
        return scores


class Learner:
    """Fitted on construction; calling it gives each row's correction to popularity."""

    def __init__(self, lesson: Lesson, rng: np.random.Generator) -> None:
        self._centre, self._spread = lesson.features.mean(axis=0), lesson.features.std(axis=0) + 1e-3
        self._trust = lesson.labels.sum() / (lesson.labels.sum() + 100)
        inputs = self._inputs(lesson.features)
        self._network = Network(inputs, lesson.labels.astype(np.float32), lesson.offset, rng)
        start = self._network(inputs)
        chance = expit(start + lesson.offset)
        weights = 2 * np.where(lesson.labels, 1 - chance, chance)
        kept_share = np.minimum(4 * weights, 1)
        kept = rng.random(len(weights)) < kept_share
        self._trees = HistGradientBoostingClassifier(
            max_iter=40,
            learning_rate=0.06,
            max_leaf_nodes=12,
            min_samples_leaf=40,
            l2_regularization=20,
            max_features=0.3,
            max_bins=63,
            early_stopping=False,
            random_state=rng.integers(2**31),
        ).fit(_coarse(inputs[kept]), lesson.labels[kept], sample_weight=(weights[kept] / kept_share[kept]))

    def __call__(self, features: Singles) -> Singles:
        inputs = self._inputs(features)
        return self._trust * (self._network(inputs) + self._trees.decision_function(_coarse(inputs)))

    def _inputs(self, features: Singles) -> Singles:
        inputs = np.ones((len(features), features.shape[1] + 1), dtype=np.float32)
        inputs[:, 1:] = (features - self._centre) / self._spread
        return inputs


def _coarse(inputs: Singles) -> Singles:
    return np.clip(np.rint(inputs * 8), -31, 31)
