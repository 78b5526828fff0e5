"""Notices when the camera faces something too bare to hold a spot by."""

from __future__ import annotations

import math

from fibi_core.signals import GroundVelocity

_TRIAL_S = 5.0
_SHORT_TRIAL_S = 2.5
_HOPELESS = 1.8  # Times the error that would do. Such a view gets only the short trial.
_GOOD_MPS = 0.03  # The error of a second's flow, along the axis on which it is worst.
_BLIND_MPS = 0.1
_LOWERING = 1.15  # Of its standards, with each poor view, so that it settles in a bare room too.
_RAISING = 1.02


class Lookout:
    """Judges each view for a few seconds, by how well its optical flow measures the velocity."""

    def __init__(self, stamp: float) -> None:
        self._began_at, self._information, self._enough_mps = stamp, 0.0, _GOOD_MPS

    def add(self, seen: GroundVelocity) -> None:
        xx, xy, yy = seen.covariance
        if (worst_variance := (xx + yy) / 2 + math.hypot((xx - yy) / 2, xy)) > 0:
            self._information += 1 / worst_variance

    def wants_another_view(self, stamp: float) -> bool:
        """Return True once for each trial that ends with too poor a view."""
        if (trial_s := abs(stamp - self._began_at)) < _SHORT_TRIAL_S:
            return False
        error_mps = 1 / math.sqrt(max(self._information / trial_s, _BLIND_MPS**-2))
        if trial_s < _TRIAL_S and error_mps < _HOPELESS * self._enough_mps:
            return False
        self._began_at, self._information, poor = stamp, 0.0, error_mps > self._enough_mps
        self._enough_mps = max(self._enough_mps * (_LOWERING if poor else 1 / _RAISING), _GOOD_MPS)
        return poor
