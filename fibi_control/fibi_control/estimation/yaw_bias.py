"""Learns the yaw gyro's bias while the motors are off, without taking a slow spin for it."""

from __future__ import annotations

import math
import statistics
from collections import deque

import cv2
import numpy as np

from fibi_core.media.images import Image, thumbnail
from fibi_core.signals import USUAL_FOV_RAD, Frame

_WINDOW_S = 4.0
_LEAST_WINDOW_S = 0.6
_FIT_EVERY_S = 0.25
_JOLT_RADPS = 0.03  # A reading this far from the last few starts the window afresh.
_RECENT_S = 0.3
_LEAST_NOISE_RADPS = 0.001
_SURE_SLOPE = 4.0  # In standard errors.
_SAME_BIAS_RADPS = 0.01
_LOOK_EVERY_S = 0.45
_LONGEST_LOOK_S = 1.0
_VIEW_SIZE = 64, 48
_LEAST_MATCH = 0.3
_LEAST_UPRIGHT_SHARE = 0.1  # Of the edges. Level stripes match as well after any turn.
_LEAST_SEEN_RADPS = 0.015
_STILL_VIEW_RADPS = 0.004
_FLAT_SLOPE = 2.5  # In standard errors.
_LEAST_ERROR_RADPS = 0.002
_GOOD_ERROR_RADPS = 0.004
_COASTING_ERROR = 0.25  # Of a spin that is worked out from how it dies away.


class YawBias:
    """A steady reading is the bias plus any spin, and gravity cannot tell those apart.

    Three things can. A free spin dies away, at a rate that the body's drag gives. A spin moves
    the camera's view. And a bias does not jump, so of two steady readings the smaller is likelier.
    """

    def __init__(self) -> None:
        self.radps = 0.0
        self.error_radps = math.inf
        """The standard deviation of that."""
        self._learned = False
        self._window: deque[tuple[float, float]] = deque()
        self._recent_radps = math.inf
        self._time_s = self._fitted_at = 0.0
        self._follows = False  # Whether the bias comes from this window.
        self._view: tuple[float, Image] | None = None
        self._seen: deque[tuple[float, float]] = deque()

    @property
    def needs_longer(self) -> bool:
        """Whether the camera has been tried, and the bias is still too unsure to fly well by."""
        return self._view is not None and self.error_radps > _GOOD_ERROR_RADPS

    def restart(self) -> None:
        """Forget the readings so far, as when the motors start."""
        self._window.clear()
        self._seen.clear()
        self._follows = False

    def on_frame(self, frame: Frame) -> None:
        """Measure the turn rate from how far the whole view has slid since an earlier frame."""
        if self._view and 0 <= frame.stamp - self._view[0] < _LOOK_EVERY_S:
            return
        if not self._window or (small := thumbnail(frame.jpeg, _VIEW_SIZE)) is None:
            return
        view = small.astype(np.float32)
        view = (view - view.mean()) * cv2.createHanningWindow(_VIEW_SIZE, cv2.CV_32F)
        before, self._view = self._view, (frame.stamp, view)
        if before and 0 < (apart_s := frame.stamp - before[0]) < _LONGEST_LOOK_S:
            (right_px, _), match = cv2.phaseCorrelate(before[1], view)
            focal_px = _VIEW_SIZE[0] / 2 / math.tan(USUAL_FOV_RAD / 2)
            across, down = (
                np.square(each, dtype=float).sum() for each in cv2.spatialGradient(small)
            )
            if match > _LEAST_MATCH and across > _LEAST_UPRIGHT_SHARE * down:
                self._seen.append((self._time_s, right_px / focal_px / apart_s))

    def update(self, radps: float, coasts_s: float, most_radps: float, dt: float) -> bool:
        """Take in a reading, and return whether it gave a new bias.

        `coasts_s` is the time in which a free spin falls to 1/e.
        """
        self._time_s += dt
        if abs(radps - self._recent_radps) > _JOLT_RADPS:
            self._recent_radps = radps
            self.restart()
        self._recent_radps += (radps - self._recent_radps) * min(dt / _RECENT_S, 1.0)
        self._window.append((self._time_s, radps))
        for history in (self._window, self._seen):
            while history and self._time_s - history[0][0] > _WINDOW_S:
                history.popleft()
        long_enough = self._time_s - self._window[0][0] >= _LEAST_WINDOW_S and len(self._window) > 4
        if not long_enough or self._time_s - self._fitted_at < _FIT_EVERY_S:
            return False
        self._fitted_at, (bias, error_radps) = self._time_s, self._fit(coasts_s)
        likelier = abs(bias) < abs(self.radps) or abs(bias - self.radps) < _SAME_BIAS_RADPS
        if abs(bias) < most_radps and (likelier or self._follows or not self._learned):
            self._follows = self._follows or not self._learned
            self.radps, self.error_radps, self._learned = bias, error_radps, True
            return True
        return False

    def _fit(self, coasts_s: float) -> tuple[float, float]:
        """Return the window's mean reading, less whatever spin it shows, and the error of that."""
        times, readings = np.array(self._window).T
        times, mean = times - times.mean(), float(readings.mean())
        slope = float(times @ readings / (times @ times))
        noise = max(float((readings - slope * times).std()), _LEAST_NOISE_RADPS)
        dying, dying_error = -slope * coasts_s, noise / math.sqrt(times @ times) * coasts_s
        seen = statistics.median([rate for _, rate in self._seen] or [0.0])
        if abs(dying) > _SURE_SLOPE * dying_error:
            spin = dying
        else:
            # Drifting past a wall moves the view too.
            spin = seen * (abs(seen) > _LEAST_SEEN_RADPS)
        spin *= abs(mean - spin) < abs(mean) + _SAME_BIAS_RADPS
        if self._seen and abs(seen) < _STILL_VIEW_RADPS and abs(dying) < _FLAT_SLOPE * dying_error:
            return mean, _LEAST_ERROR_RADPS
        errors = _LEAST_ERROR_RADPS, dying_error, dying - spin, _COASTING_ERROR * spin
        return mean - spin, math.hypot(*errors)
