"""Carries out what a page or a voice asks of the map, and announces how each journey ends."""

from __future__ import annotations

import asyncio
import math
import time
from collections.abc import Callable, Sequence
from typing import Any

from fibi_cockpit.pictures.photos import Photos
from fibi_cockpit.telemetry import Telemetry
from fibi_cockpit.teleop.manual_control import ManualControl
from fibi_core.errors import FibiError
from fibi_core.messages import place_edits
from fibi_core.places import ARRIVED, HOME, GoalPose, MapFix, Progress
from fibi_core.reporting import journey_words
from fibi_core.reporting.journey_words import the, to_the
from fibi_core.signals import JOURNEYS, Mode

_POLL_S = 0.05
_GOAL_PATIENCE_S = 2.0
_AT_PLACE_M = 1.0
_SAME_GOAL_M = 1e-3


class Navigator:
    """A request returns what came of it in words, or raises `FibiError` with the reason."""

    def __init__(self, manual: ManualControl, telemetry: Telemetry, photos: Photos) -> None:
        self._manual, self._telemetry, self._photos = manual, telemetry, photos
        self.takes_pictures = False
        """Whether a patrol takes a picture at each place."""
        self.news = 0, ""
        """How many journeys have ended, and how the last one did."""

    @property
    def fix(self) -> MapFix:
        if not (fix := self._telemetry.fix):
            raise FibiError(journey_words.NO_MAP)
        return fix

    async def go_to(self, name: str) -> str:
        (name,) = await self._set_off(Mode.GOTO, [name]) or [name]
        return f"I am flying {to_the(name)}."

    async def go_home(self) -> str:
        await self._set_off(Mode.HOME)
        return "I am flying home, and will land there."

    async def patrol(self, names: Sequence[str]) -> str:
        stops = ", then ".join(map(the, await self._set_off(Mode.PATROL, names)))
        pictures = " I will take a picture at each place." * self.takes_pictures
        return f"I am patrolling {stops}".strip() + f".{pictures}"

    async def go_to_spot(self, x_m: float, y_m: float) -> str:
        """Fly to a spot in `map`, and end up facing the way that it lies from here."""
        if not (pose := self._pose()):
            raise FibiError(journey_words.NO_MAP)
        yaw_rad = math.atan2(y_m - pose[1], x_m - pose[0])
        self._manual.send_goal(GoalPose(0.0, x_m, y_m, yaw_rad))

        def taken() -> bool:
            goal = flight.goal if (flight := self._telemetry.flight) else ()
            return bool(goal) and math.dist(goal[:2], (x_m, y_m)) < _SAME_GOAL_M

        if not await _comes_true(taken, _GOAL_PATIENCE_S):
            raise FibiError((await self._manual.flight()).notice or "The goal was not accepted.")
        self._telemetry.expect_journey()
        return "I am flying to that spot."

    async def name_place(self, text: str) -> str:
        mode = (await self._manual.flight()).mode
        if not (state := self._telemetry.state):
            raise FibiError("I do not know where I am, so I did not name the place.")
        return await self._edit(place_edits.naming(text, self.fix, state.level_position, mode))

    async def forget_place(self, text: str) -> str:
        return await self._edit(place_edits.forgetting(text, self.fix))

    def whereabouts(self) -> str:
        """Say where the blimp is, by the nearest place, and how its journey stands."""
        fix, pose = self.fix, self._pose()
        here = complex(*pose[:2]) if pose else complex(math.nan)
        distances = ((abs(place.position - here), place.name) for place in fix.places)
        parts = ["I am lost: I have not yet found my position on my saved map."] * fix.lost
        if nearest := min((each for each in distances if math.isfinite(each[0])), default=None):
            metres, name = nearest
            where = "at" if metres < _AT_PLACE_M else f"about {metres:.1f} metres from"
            parts.append(f"I am {where} {the(name)}.")
        last = self.news[1] and f"My last journey: {self.news[1]}"
        return " ".join([*(parts or ["I do not know where I am."]), self.journey or last]).strip()

    @property
    def journey(self) -> str:
        """Return how the journey under way is going, in words, or "" if there is none."""
        flight, progress = self._telemetry.flight, self._telemetry.progress
        under_way = flight and flight.mode in JOURNEYS
        return journey_words.progress_in_words(progress) if under_way and progress else ""

    def summary(self) -> dict[str, Any]:
        """Return what the page draws on the map. Positions are in the frame `map`."""
        fix, plan = self._telemetry.fix, self._telemetry.plan
        return {
            "pose": self._pose(),
            "error_m": fix and fix.error_m,
            "lost": bool(fix and fix.lost),
            "places": sorted((place[:3] for place in fix.places), key=_home_first) if fix else [],
            "plan": [(round(point.real, 2), round(point.imag, 2)) for point in plan],
            "journey": self.journey,
            "news": self.news,
            "takes_pictures": self.takes_pictures,
        }

    async def watch(self) -> None:
        """Announce each journey's end and take a patrol's pictures, whether a page is open or not."""
        while True:
            while self._telemetry.endings:
                ending = self._telemetry.endings.popleft()
                said = journey_words.progress_in_words(ending, self._telemetry.pilot_activity)
                self.news = self.news[0] + 1, f"{said} {self._photograph(ending)}".strip()
            await asyncio.sleep(2 * _POLL_S)

    def _photograph(self, ending: Progress) -> str:
        """Take a picture if one is due here, and return what came of that."""
        flight, frame = self._telemetry.flight, self._telemetry.frame
        patrols = flight and flight.mode is Mode.PATROL
        if not (self.takes_pictures and patrols and ending.stage == ARRIVED):
            return ""
        if not frame:
            return "No frames come from the camera, so I took no picture."
        try:
            self._photos.take(frame.jpeg, ending.place)
        except OSError as error:
            return f"I cannot use the photo folder: {error.strerror}."
        return "I took a picture."

    def _pose(self) -> tuple[float, float, float] | None:
        fix, state = self._telemetry.fix, self._telemetry.state
        if not (fix and state):
            return None
        position = fix.to_map(state.level_position)
        return position.real, position.imag, state.yaw + fix.yaw_rad

    async def _set_off(self, mode: Mode, names: Sequence[str] = ()) -> tuple[str, ...]:
        """Start a journey, and return its places as the supervisor has them."""
        await self._manual.set_mode(mode.value, names)
        self._telemetry.expect_journey()
        return (await self._manual.flight()).places

    async def _edit(self, edit: place_edits.Edit) -> str:
        self._manual.blimp.edit_map(edit.topic, edit.name)
        if not await _comes_true(lambda: edit.shows_in(self.fix), place_edits.PATIENCE_S):
            raise FibiError(place_edits.NOT_DONE)
        return edit.done


def _home_first(place: tuple[Any, ...]) -> tuple[bool, str]:
    return place[0] != HOME, place[0]


async def _comes_true(condition: Callable[[], bool], patience_s: float) -> bool:
    deadline = time.monotonic() + patience_s
    while not condition():
        if time.monotonic() > deadline:
            return False
        await asyncio.sleep(_POLL_S)
    return True
