"""Measures how much of a commanded acceleration the blimp really gives."""

from __future__ import annotations

import math
from typing import NamedTuple

_PRIOR_SPREAD = 1.0  # Before any evidence, a gain is 1, give or take this.


class Gain(NamedTuple):
    """Holds achieved over commanded: 1 for a good motor, 0 if it is dead, and -1 if reversed."""

    value: float = 1.0
    error: float = _PRIOR_SPREAD

    def surely_under(self, limit: float) -> bool:
        return self.value + 3 * self.error < limit


class GainFit:
    """Fits the gains of one or two inputs to one output, by least squares that forgets.

    The errors grow with whatever the fit leaves unexplained. So vibration, or a body that differs
    from its settings, makes a verdict slower, and not wrong.
    """

    def __init__(self, least_noise: float, memory: int) -> None:
        """Give `memory` in samples, and `least_noise` in the output's unit."""
        self._least_variance, self._keep = least_noise**2, 1 - 1 / memory
        self._sums: tuple[float, ...] = (0.0,) * 7

    def add(self, achieved: float, first: float, second: float = 0.0) -> None:
        surplus = achieved - first - second
        keep, (aa, ab, bb, a_surplus, b_surplus, surplus_squared, count) = self._keep, self._sums
        self._sums = (
            keep * aa + first * first,
            keep * ab + first * second,
            keep * bb + second * second,
            keep * a_surplus + first * surplus,
            keep * b_surplus + second * surplus,
            keep * surplus_squared + surplus * surplus,
            keep * count + 1.0,
        )

    @property
    def excitation(self) -> float:
        """The root of the first input's summed squares: how much there has been to measure."""
        return math.sqrt(self._sums[0])

    def gains(self) -> tuple[Gain, Gain]:
        aa, ab, bb, a_surplus, b_surplus, surplus_squared, count = self._sums
        prior = self._least_variance / _PRIOR_SPREAD**2
        aa, bb = aa + prior, bb + prior
        determinant = aa * bb - ab * ab
        first = (bb * a_surplus - ab * b_surplus) / determinant
        second = (aa * b_surplus - ab * a_surplus) / determinant
        unexplained = surplus_squared - first * a_surplus - second * b_surplus
        variance = max(unexplained / max(count - 1, 1.0), self._least_variance)
        return (
            Gain(1 + first, math.sqrt(variance * bb / determinant)),
            Gain(1 + second, math.sqrt(variance * aa / determinant)),
        )
