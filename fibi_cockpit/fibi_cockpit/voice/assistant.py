"""Carries out an intent, and says what really came of it."""

from __future__ import annotations

import asyncio
import math
import time
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import NamedTuple

from fibi_cockpit.navigator import Navigator
from fibi_cockpit.pictures import posting
from fibi_cockpit.pictures.photos import Photos
from fibi_cockpit.telemetry import Telemetry
from fibi_cockpit.teleop.manual_control import ManualControl
from fibi_cockpit.voice import guessing, motions, spoken_places
from fibi_cockpit.voice.intents import Intent
from fibi_cockpit.voice.motions import Motion
from fibi_core.errors import FibiError
from fibi_core.reporting.journey_words import places_in_words
from fibi_core.signals import Mode

HELP = (
    "You can say: take a picture, name it, show it or post it; go forward, back, up or down, "
    "by an amount; turn left or right; explore; follow me; approach the target; "
    "call this the kitchen; go to the kitchen; patrol; come home; hold still; where are you; "
    "adapt to me; take off; land; stop; or status."
)

_MODE_REPLIES = {
    "Explore": "I am exploring.",
    "Follow": "I will follow the nearest person that I see.",
    "Approach": "I will fly to the target once I see it.",
}
_CONFIRM_WITHIN_S = 60.0
_TAKE_OFF_M = 1.2
_AIRBORNE_M = 0.6
_ALREADY_OFF = "My motors are already off."


class Reply(NamedTuple):
    """Holds an answer. `understood` is False too when what was asked for is refused."""

    text: str
    asks: bool = False
    understood: bool = True


class _PendingPost(NamedTuple):
    name: str
    jpeg: bytes
    expires_at: float


class Speaker:
    """Holds one side of a conversation, so that nobody else's yes can confirm its post."""

    def __init__(self, reply_timeout_s: float | None = None) -> None:
        self.reply_timeout_s = reply_timeout_s
        self.pending: _PendingPost | None = None


class Assistant:
    """Carries out intents. `show` updates every open cockpit's gallery, and returns their number."""

    def __init__(
        self,
        manual: ManualControl,
        navigator: Navigator,
        telemetry: Telemetry,
        photos: Photos,
        show: Callable[[str | None], int],
    ) -> None:
        self._manual, self._telemetry, self._photos, self._show = manual, telemetry, photos, show
        self._navigator = navigator
        self.picture: str | None = None  # What "it" means: the last one that anyone spoke of.

    async def answer(self, intent: Intent, speaker: Speaker) -> Reply:
        try:
            reply = await self._carry_out(intent, speaker)
        except FibiError as error:
            return Reply(str(error), understood=False)
        except OSError as error:
            return Reply(f"I cannot use the photo folder: {error.strerror}.", understood=False)
        return reply if isinstance(reply, Reply) else Reply(reply)

    def take(self) -> str:
        if not (frame := self._telemetry.frame):
            raise FibiError("No frames come from the camera, so I took no picture.")
        self.picture = self._photos.take(frame.jpeg)
        self._show(None)
        return "I took a picture."

    def rename(self, old: str | None, new: str) -> str:
        """Rename a picture: with no `old` name, the one that was last spoken of."""
        self.picture = self._photos.rename(old or self.picture, new)
        self._show(None)
        return f"I named it {self.picture}."

    async def _carry_out(self, intent: Intent, speaker: Speaker) -> Reply | str:
        pending, speaker.pending = speaker.pending, None
        if pending and time.monotonic() > pending.expires_at:
            pending = None
        slots = intent.slots
        match intent.name.removeprefix("AMAZON.").removesuffix("Intent"):
            case "TakePicture":
                return self.take()
            case "NamePicture":
                return self.rename(None, slots.get("name", ""))
            case "ShowPicture":
                name, _ = self._find(slots)
                if not self._show(name):
                    return "I cannot show it, because no cockpit is open."
                return f"{name} is in the cockpit."
            case "PostPicture":
                return self._ask_to_post(*self._find(slots), speaker)
            case "Yes" if pending:
                return await self._post(pending, speaker)
            case "No" | "Cancel" if pending:
                return "I did not post it."
            case "Move" if pending and slots == {"go": "go", "way": "forward"}:  # "Go ahead."
                speaker.pending = pending
                return Reply(f"Shall I post {pending.name}? Say yes or no.", asks=True)
            case "Yes":
                return "I was not waiting for an answer."
            case "Stop" | "Cancel" | "Hover" | "Hold" | "No":
                return await self._brake()
            case "EmergencyStop":
                return await self._manual.set_estop(True)
            case "Move":
                return await self._move(motions.straight(slots), speaker)
            case "Turn":
                return await self._move(motions.turn(slots), speaker)
            case "Height":
                return await self._move(motions.to_height(slots, self._height_m()), speaker)
            case "Sidestep":
                raise motions.no_sidestep(slots)
            case "Teleop":
                return await self._teleop()
            case "TakeOff":
                return await self._take_off(speaker)
            case "Land":
                return await self._land()
            case "Explore" | "Follow" | "Approach" as mode:
                await self._manual.set_mode(mode.lower())
                return await self._with_failsafe(_MODE_REPLIES[mode])
            case "GoHome":
                return await self._with_failsafe(await self._navigator.go_home())
            case "GoTo" | "Patrol" as kind:
                return await self._travel(kind, slots)
            case "Introduce" | "ForgetPlace" if self._is_alarm(name := slots.get("name", "")):
                return await self._fall_back(name)
            case "NamePlace" | "Introduce":
                return await self._navigator.name_place(slots.get("name", ""))
            case "ForgetPlace":
                text, fix = slots.get("name", ""), self._telemetry.fix
                return await self._navigator.forget_place(spoken_places.find(text, fix) or text)
            case "Whereabouts":
                return self._navigator.whereabouts()
            case "ListPlaces":
                return places_in_words(self._navigator.fix)
            case "AdaptToPerson":
                return await self._manual.blimp.adapt("people")
            case "AdaptToRoom":
                return await self._manual.blimp.adapt("collision")
            case "Status":
                return self._status()
            case "Help":
                return Reply(HELP, asks=True)
            case "Fallback":
                return await self._fall_back(slots.get("text"))
        return Reply(f"I cannot do that. {HELP}", asks=True, understood=False)

    async def _fall_back(self, text: str | None) -> Reply:
        """Answer words that are no command. Alexa does not pass them on, so they may mean stop."""
        words = ["I did not understand that."]
        if text is None or guessing.might_mean_stop(text):
            words += "It might mean stop.", await self._try_to_brake()
        if not text:
            words.append(HELP)
        elif guessing.has_negation(text):
            words.append('Say what I should do, such as "stop".')
        else:
            words.append(f'Did you mean "{guessing.nearest_command(text)}"?')
        return Reply(" ".join(words), asks=True, understood=False)

    def _is_alarm(self, text: str) -> bool:
        """Tell whether words that stand where a place's name should might rather mean stop."""
        return guessing.might_mean_stop(text) and not spoken_places.find(text, self._telemetry.fix)

    async def _travel(self, kind: str, slots: Mapping[str, str]) -> Reply | str:
        """Set off. Words that name no place might mean anything, so the blimp brakes at them."""
        text, fix = slots.get("name", ""), self._telemetry.fix
        names = spoken_places.find_all(text, fix)
        if not names and (text or kind == "GoTo"):
            words = [
                f"I do not know a place called {text or 'that'}.",
                places_in_words(fix) if fix else "",
            ]
            said = " ".join(filter(None, [*words, await self._try_to_brake()]))
            return Reply(said, understood=False)
        if kind == "GoTo" and len(names) > 1:
            raise FibiError(f'I go to one place at a time. Try "patrol {" and ".join(names)}".')
        if kind == "GoTo":
            return await self._with_failsafe(await self._navigator.go_to(names[0]))
        if "pictures" in slots:
            self._navigator.takes_pictures = slots["pictures"] == "yes"
        return await self._with_failsafe(await self._navigator.patrol(names))

    async def _try_to_brake(self) -> str:
        try:
            return await self._brake()
        except FibiError as error:
            return str(error)

    def _find(self, slots: Mapping[str, str]) -> tuple[str, Path]:
        """Find a picture. A name that is not found still becomes "it", so no other is renamed."""
        self.picture = None if "newest" in slots else slots.get("name", self.picture)
        self.picture, path = self._photos.find(self.picture)
        return self.picture, path

    def _ask_to_post(self, name: str, path: Path, speaker: Speaker) -> Reply:
        posting.keys()
        expires_at = time.monotonic() + _CONFIRM_WITHIN_S
        speaker.pending = _PendingPost(name, path.read_bytes(), expires_at)
        return Reply(f"Shall I post {name} on X, for anyone to see? Say yes or no.", asks=True)

    async def _post(self, picture: _PendingPost, speaker: Speaker) -> str:
        post = asyncio.to_thread(posting.post, picture.jpeg, picture.name)
        try:
            await asyncio.wait_for(post, speaker.reply_timeout_s)
        except asyncio.TimeoutError:  # The post goes on.
            return "X has not answered yet. Look there before you try again."
        return f"I posted {picture.name}."

    async def _move(self, motion: Motion, speaker: Speaker) -> str:
        await self._manual.move(speaker, move := motion.as_move(), speaker.reply_timeout_s)
        return motion.describe(move)

    async def _brake(self) -> str:
        try:
            flying = await self._manual.brake()
        except FibiError as error:
            raise FibiError(f'{error} "Emergency stop" stops the motors.') from None
        if not flying:
            return _ALREADY_OFF
        flight = await self._manual.flight()
        holds = flight.mode is Mode.HOLD and flight.commander == "pilot"
        return await self._with_failsafe(f"I am braking to a hover{', to hold this spot' * holds}.")

    async def _teleop(self) -> str:
        """Hand over to manual control. Like a stop, it never starts the motors."""
        if not await self._manual.brake(hold=False):
            raise FibiError('My motors are off. Say "take off" to start them in teleop.')
        return await self._with_failsafe("I am in teleop, and will hover until you steer me.")

    async def _take_off(self, speaker: Speaker) -> str:
        await self._manual.set_mode(Mode.TELEOP.value)
        if (height_m := self._height_m()) > _AIRBORNE_M:
            return await self._with_failsafe(f"I am hovering, {height_m:.1f} metres up.")
        return await self._move(motions.climb(_TAKE_OFF_M - height_m), speaker)

    async def _land(self) -> str:
        await self._manual.set_mode(Mode.LAND.value)  # It never leaves `idle`.
        if (await self._manual.flight()).mode is Mode.IDLE:
            return _ALREADY_OFF
        return await self._with_failsafe("I am landing.")

    async def _with_failsafe(self, words: str) -> str:
        return f"{words} {(await self._manual.flight()).reason}".strip()

    def _height_m(self) -> float:
        if not (state := self._telemetry.state):
            raise FibiError("I do not know my height, so I did not climb or sink.")
        return state.height_m

    def _status(self) -> str:
        if not (flight := self._telemetry.flight):
            return "I get no data from the blimp."
        parts = [f"My mode is {flight.mode.value}."]
        if state := self._telemetry.state:
            (_, _, height_m), (ahead_mps, left_mps, _) = state.position, state.velocity
            speed_mps = math.hypot(ahead_mps, left_mps)
            parts.append(f"I am {height_m:.1f} metres up, at {speed_mps:.1f} metres a second.")
        if battery := self._telemetry.battery:
            parts.append(f"The battery has {battery.voltage_v:.1f} volts.")
        parts += (activity.text for activity in self._telemetry.activities)
        return " ".join([*parts, flight.reason]).strip()
