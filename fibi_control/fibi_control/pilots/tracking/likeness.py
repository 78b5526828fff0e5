"""Says how likely a track is to be someone who was seen before, by their looks and their place.

Likelihoods are logs, so they add.
"""

from __future__ import annotations

import copy
import math

import numpy as np

from fibi_control.pilots.tracking.detection_tracker import Track, blended
from fibi_control.planning.local_map import Grid

# A look is: brightness, the top's less the trousers', two tints of each, and height in metres.
_USUAL_LOOK = np.array([4.4, 0.15, 0.0, 0.05, 0.0, 0.05, 1.72])
_BETWEEN_PEOPLE = np.array([0.35, 0.45, 0.17, 0.17, 0.17, 0.17, 0.1])
_BETWEEN_VIEWS = np.array([0.22, 0.14, 0.05, 0.05, 0.05, 0.05, 0.045])
_TINT_SHARES = np.array([0.0, 0.0, 0.15, 0.15, 0.15, 0.15, 0.0])  # Strong tints vary more.
_POOR_VIEW_TIMES = 1.5
_SETTLED_HITS = 8  # The colours of a newer track are noisy.
_FREEDOM = 4.0  # Of Student's t, whose long tails allow for odd light and half-hidden people.
_NEW_SIDE = -3.5  # The chance that a person shows a side that looks quite different.
_VIEWS_KEPT = 400, 40  # The long memory resists a stranger, and the short one follows the light.
_PLACE_ERROR_M = 0.2
_RANGE_ERROR = 0.08
_MOST_PLACE_ERROR_M = 1.0
_FASTEST_WALK_MPS = 0.8
_STRAYING_MPS = 0.13  # Along each axis.
_MOST_STRAYING_M = 4.0
_ANYWHERE = -math.log(100.0)  # Over the square metres of a home.
_MISPLACED = _ANYWHERE - 1.5  # The last sighting may have been of someone else.


class Acquaintance:
    """Remembers how one person looks, and where they were last seen for certain."""

    def __init__(self, track: Track) -> None:
        self._looks, self._views = [_look(track)] * len(_VIEWS_KEPT), 0
        self.sighting = copy.copy(track)

    def place(self, track: Track) -> None:
        """Note that they are now where `track` is."""
        self.sighting = copy.copy(track)

    def learn(self, track: Track) -> None:
        """Note where `track` is and, from a whole view, how it looks."""
        self.place(track)
        if not track.detection.cut:
            self._views, look = self._views + 1, _look(track)
            self._looks = [
                blended(old, look, 1 / min(self._views, kept))
                for old, kept in zip(self._looks, _VIEWS_KEPT, strict=True)
            ]

    def likelihood(self, track: Track) -> float:
        """Return how much better they explain `track` than someone who was never seen would."""
        look, known = _look(track), np.array(self._looks)
        spread = _BETWEEN_VIEWS + _TINT_SHARES * abs(known)
        if track.detection.cut or track.hits < _SETTLED_HITS:
            spread *= _POOR_VIEW_TIMES
        gains = _student(look - known, spread) - _student(look - _USUAL_LOOK, _BETWEEN_PEOPLE)
        gain = max(float(np.nansum(gains, axis=1).max()), _NEW_SIDE)
        return gain + self._place_likelihood(track) - _ANYWHERE

    def could_be_at(self, track: Track) -> bool:
        """Tell whether a brisk walk could have brought them to where `track` is."""
        last = self.sighting
        most_m = _FASTEST_WALK_MPS * abs(track.seen_at - last.seen_at) + _MOST_PLACE_ERROR_M
        return abs(track.position - last.position) < most_m

    def _place_likelihood(self, track: Track) -> float:
        """Return the likelihood that they have walked to where `track` is."""
        last = self.sighting
        spread_m = _PLACE_ERROR_M + _RANGE_ERROR * track.detection.range_m
        spread_m += min(_STRAYING_MPS * abs(track.seen_at - last.seen_at), _MOST_STRAYING_M)
        squares = abs(track.position - last.position) ** 2 / spread_m**2
        tail = (_FREEDOM / 2 + 1) * math.log1p(squares / _FREEDOM)
        return max(-math.log(math.tau * spread_m**2) - tail, _MISPLACED)


def _look(track: Track) -> Grid:
    """Return a track's look, with NaN for whatever does not show."""
    trousers, top = track.colours if len(track.colours) == 2 else np.full((2, 3), math.nan)
    brightness = (top[0] + trousers[0]) / 2
    return np.array([brightness, top[0] - trousers[0], *trousers[1:], *top[1:], track.height_m])


def _student(errors: Grid, spread: Grid) -> Grid:
    return -np.log(spread) - (_FREEDOM + 1) / 2 * np.log1p((errors / spread) ** 2 / _FREEDOM)
