"""Tells the person being followed from strangers, by weighing each track against all whom it knows."""

from __future__ import annotations

from collections.abc import Sequence

from fibi_control.pilots.tracking.detection_tracker import Track
from fibi_control.pilots.tracking.likeness import Acquaintance

_SURE = 3.0  # These four are logs of the odds that a track is the leader.
_LIKELY = 1.0
_UNLIKELY = -2.0
_LOYALTY = 1.0
_APART_M = 0.6  # Nearer tracks may be two parts of one person.
_STRANGERS_KEPT = 8


class Leader:
    """Holds the track of the chosen person, and finds them on a new one after they were hidden."""

    def __init__(self, track: Track) -> None:
        self.track = track
        self._known = Acquaintance(track)
        self._strangers: list[Acquaintance] = []
        """Those who have been seen beside the leader, with the latest last."""

    def update(self, seen: Sequence[Track]) -> None:
        """Take in the tracks that are in view."""
        if self.track not in seen:  # Only someone in view can be shown to be the wrong person.
            seen = [track for track in seen if self._known.could_be_at(track)]
        if not seen:
            return
        rivals = {track: self._rival(track) for track in seen}
        odds = {track: self._known.likelihood(track) - rivals[track][0] for track in seen}
        best = max(seen, key=lambda track: odds[track] + _LOYALTY * (track is self.track))
        if odds[best] > _LIKELY:
            self.track = best
        elif odds.get(self.track, 0.0) < _UNLIKELY:
            self.track = self._known.sighting
        if sure := odds[best] > _SURE:
            self._known.learn(best)
        elif odds.get(self.track, 0.0) > 0:
            self._known.place(self.track)
        for track, (_, stranger) in rivals.items():
            if sure and abs(track.position - best.position) > _APART_M:
                self._meet(stranger or Acquaintance(track), track)
            elif stranger and odds[track] < _UNLIKELY:
                stranger.place(track)

    def _rival(self, track: Track) -> tuple[float, Acquaintance | None]:
        """Return who else best explains a track, and how well. None is someone never seen."""
        known = ((each.likelihood(track), each) for each in self._strangers)
        return max([(0.0, None), *known], key=lambda pair: pair[0])

    def _meet(self, stranger: Acquaintance, track: Track) -> None:
        stranger.learn(track)
        others = [each for each in self._strangers if each is not stranger]
        self._strangers = [*others, stranger][-_STRANGERS_KEPT:]
