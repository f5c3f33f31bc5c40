"""Gradient descent for the two small networks, which are too small to need a framework."""

from collections.abc import Sequence

import numpy as np

from unshaken.faults.default.ticks import Singles

_WARM_UP_STEPS = 20


class Descent:
    """Adam over arrays that it moves in place, at a rate that warms up and then falls to zero.

    The steps of the stacks of matrices numbered in `orthogonal` are orthogonalised instead (Muon),
    which reaches the same loss in about half as many.
    """

    def __init__(
        self,
        weights: Sequence[Singles],
        *,
        steps: int,
        rate: float,
        decay: float,
        orthogonal: Sequence[int] = (),
    ) -> None:
        self._weights, self._orthogonal = weights, orthogonal
        self._steps, self._rate, self._decay = steps, rate, decay
        self._means = [np.zeros_like(array) for array in weights]
        self._squares = [np.zeros_like(array) for array in weights]
        self._taken = 0

    def step(self, gradients: Sequence[Singles]) -> None:
        self._taken += 1
        left = 1 - (self._taken - 1) / self._steps
        rate = self._rate * min(self._taken / min(_WARM_UP_STEPS, self._steps / 6), 1, 1.5 * left)
        unbias = (1 - 0.99**self._taken) ** 0.5
        for index, gradient in enumerate(gradients):
            weight, mean, square = self._weights[index], self._means[index], self._squares[index]
            mean += 0.1 * (gradient - mean)
            if index in self._orthogonal:
                move = _orthogonalised(mean + 0.1 * (gradient - mean)) * 2
            else:
                square += 0.01 * (gradient * gradient - square)
                move = mean * unbias / (np.sqrt(square) + 1e-9)
            weight -= rate * (move + self._decay * weight)


def _orthogonalised(stack: Singles) -> Singles:
    """Each matrix with its singular values brought close to one, by Newton-Schulz steps."""
    tall = stack.reshape(len(stack), -1, stack.shape[-1])
    tall = tall / (np.sqrt((tall * tall).sum(axis=(1, 2), keepdims=True)) + 1e-12)
    for _ in range(5):
        gram = tall.mT @ tall
        tall = 3.4445 * tall + tall @ (2.0315 * gram @ gram - 4.775 * gram)
    return tall.reshape(stack.shape)
