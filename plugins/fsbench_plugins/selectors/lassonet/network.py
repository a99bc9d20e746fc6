"""LassoNet's network: one hidden layer of ReLUs beside a linear skip connection, in float32."""

import numpy as np

import fsbench
from fsbench import Floats
from fsbench.core.arrays import Flags

MAX_ERROR = 10
"""An error counts as at most this many standard deviations, so that a wild row cannot derail the descent."""


class SkipNetwork:
    def __init__(self, inputs: int, hidden: int, outputs: int, rng: np.random.Generator) -> None:
        def drawn(fan_in: int, *shape: int) -> Floats:
            return (2 * rng.random(shape, dtype=np.float32) - 1) / np.float32(max(fan_in, 1) ** 0.5)

        self.hidden = hidden
        self.first = drawn(inputs, inputs, hidden + outputs)
        """A column's row holds its weights to the hidden units, and then its skip weights to the outputs."""
        self.hidden_bias = drawn(inputs, hidden)
        self.second, self.output_bias = drawn(hidden, hidden, outputs), drawn(hidden, outputs)
        self.velocities = [np.zeros_like(values) for values in self.parameters]
        self.main_axis = drawn(1, inputs)
        """This follows the direction in which the columns vary most, from one batch to the next."""

    @property
    def parameters(self) -> list[Floats]:
        return [self.first, self.hidden_bias, self.second, self.output_bias]

    def curvature(self, Z: Floats) -> float:
        """Estimate the loss's largest curvature on these rows, which limits the length of a step."""
        for _ in range(3):
            self.main_axis = (Z @ self.main_axis) @ Z / len(Z) + np.float32(1e-9)
            variance = np.linalg.norm(self.main_axis)
            self.main_axis /= variance
        gain = 1 + np.linalg.eigvalsh(self.second.T @ self.second)[-1]
        curvature = (variance + 1) * gain + np.vdot(self.first, self.first) / 2
        return float(curvature if self.second.shape[1] == 1 else curvature / 4)

    def descend(self, Z: Floats, targets: Floats, weights: Floats, rate: float, momentum: float) -> None:
        """Take one step of gradient descent with momentum."""
        # With the rate in the rows' weights, the gradients come out at the length of a step.
        steps = self.gradients(Z, targets, rate * weights)
        for values, velocity, step in zip(self.parameters, self.velocities, steps, strict=True):
            velocity *= momentum
            velocity += step
            values -= velocity

    def gradients(self, Z: Floats, targets: Floats, weights: Floats) -> list[Floats]:
        """Return those of the weighted sum of the rows' losses, in the order of `parameters`.

        One output has the squared loss. Several have the cross-entropy, and `targets` is then one-hot.
        """
        sums = Z @ self.first
        units = sums[:, : self.hidden] + self.hidden_bias
        np.maximum(units, 0, out=units)
        outputs = units @ self.second
        outputs += sums[:, self.hidden :]
        outputs += self.output_bias
        if outputs.shape[1] > 1:
            # The floor keeps clear of subnormal numbers, which are very slow.
            outputs = np.exp(np.maximum(outputs - outputs.max(axis=1, keepdims=True), -30))
            outputs /= outputs.sum(axis=1, keepdims=True)
        errors = np.maximum(np.minimum(outputs - targets, MAX_ERROR), -MAX_ERROR) * weights[:, None]
        unit_errors = np.dot(errors, self.second.T)
        unit_errors *= units > 0
        sums[:, : self.hidden], sums[:, self.hidden :] = unit_errors, errors
        return [Z.T @ sums, unit_errors.sum(axis=0), units.T @ errors, errors.sum(axis=0)]

    def shrink(self, threshold: float, hierarchy: float) -> Floats:
        """Apply the proximal step of the penalty, and return the norm of each column's skip weights."""
        norms = np.empty(len(self.first), dtype=np.float32)
        _hierarchical_prox(self.first, self.hidden, np.float32(threshold), np.float32(hierarchy), norms)
        return norms

    def keep(self, is_kept: Flags) -> None:
        """Remove the other columns."""
        self.first, self.main_axis = self.first[is_kept], self.main_axis[is_kept]
        self.velocities[0] = self.velocities[0][is_kept]


@fsbench.compiled
def _hierarchical_prox(
    first: Floats, hidden: int, threshold: np.float32, hierarchy: np.float32, norms: Floats
) -> None:
    """Shrink each column's skip weights, and keep its hidden weights within `hierarchy` times their norm.

    The paper finds the new norm by sorting. Newton's method reaches the same one in a few passes, since each
    pass can only lower the number of hidden weights that are clipped.
    """
    zero, one = np.float32(0), np.float32(1)
    for column in range(len(first)):
        to_hidden, skip = first[column, :hidden], first[column, hidden:]
        squares = zero
        for output in range(len(skip)):
            squares += skip[output] * skip[output]
        norm = np.sqrt(squares)
        new_norm, previous = max(norm - threshold, zero), np.float32(np.inf)
        while True:
            bound, clipped, total = hierarchy * new_norm, zero, zero
            for unit in range(len(to_hidden)):
                size = abs(to_hidden[unit])
                clipped += one if size > bound else zero
                total += size if size > bound else zero
            if clipped >= previous:
                break
            new_norm = max(norm - threshold + hierarchy * total, zero) / (
                one + clipped * hierarchy * hierarchy
            )
            previous = clipped
        for unit in range(len(to_hidden)):
            to_hidden[unit] = min(max(to_hidden[unit], -bound), bound)
        for output in range(len(skip)):
            skip[output] *= new_norm / max(norm, np.float32(1e-30))
        norms[column] = new_norm
