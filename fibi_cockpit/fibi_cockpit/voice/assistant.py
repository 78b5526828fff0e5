"""Carries out an intent, and says what really came of it."""

from __future__ import annotations

import asyncio
import contextlib
import math
import time
from collections.abc import Awaitable, Callable
from typing import NamedTuple

from fibi_cockpit.helm import CLIMB, FORWARD, TURN, Axis, Helm
from fibi_cockpit.photos import Photos
from fibi_cockpit.telemetry import Telemetry
from fibi_cockpit.voice import posting
from fibi_cockpit.voice.intents import Intent
from fibi_core.errors import FibiError
from fibi_core.signals import Mode

HELP = (
    "You can say: take a picture, name it, show it or post it; go forward, back, up or down, "
    "by an amount; turn left or right; explore; follow me; approach the target; "
    "adapt to me or to this room; land; stop; or status."
)

_SETTING_OFF = {
    "Explore": "I am exploring.",
    "Follow": "I will follow the nearest person that I see.",
    "Approach": "I will fly to the target once I see it.",
}
_CONFIRM_WITHIN_S = 60.0
_METRES = {"m": 1.0, "cm": 0.01, "ft": 0.3048, "inch": 0.0254}
_SHARES = {"half": "0.5", "one": "1"}


class _Way(NamedTuple):
    axis: Axis
    sign: int
    usual: float
    most: float
    """Both in metres, or for a turn in degrees."""


_WAYS = {
    "forward": _Way(FORWARD, 1, 0.5, 2.0),
    "back": _Way(FORWARD, -1, 0.5, 1.0),  # Nothing looks backwards.
    "up": _Way(CLIMB, 1, 0.3, 1.0),
    "down": _Way(CLIMB, -1, 0.3, 1.0),
    "left": _Way(TURN, 1, 90.0, 360.0),
    "right": _Way(TURN, -1, 90.0, 360.0),
    "around": _Way(TURN, 1, 180.0, 360.0),
}


class Reply(NamedTuple):
    text: str
    asks: bool = False


class Speaker:
    """One side of a conversation. Nobody else's yes can confirm its post."""

    def __init__(self, patience_s: float | None = None) -> None:
        self.patience_s = patience_s
        """How long it will wait for a reply."""
        self.offer: tuple[str, bytes, float] | None = None
        """The name and JPEG that it was asked about, and when."""


class Assistant:
    def __init__(
        self, helm: Helm, telemetry: Telemetry, photos: Photos, show: Callable[[str | None], int]
    ) -> None:
        """`show` tells every open cockpit of a change in the gallery, and says how many there are."""
        self._helm, self._telemetry, self._photos, self._show = helm, telemetry, photos, show

    async def answer(self, intent: Intent, speaker: Speaker) -> Reply:
        offer, speaker.offer = speaker.offer, None
        if offer and time.monotonic() - offer[2] > _CONFIRM_WITHIN_S:
            offer = None
        name = intent.slots.get("name")
        try:
            match intent.name.removeprefix("AMAZON.").removesuffix("Intent"):
                case "TakePicture":
                    return Reply(self.take())
                case "NamePicture":
                    return Reply(self.rename(None, name or ""))
                case "ShowPicture":
                    return Reply(self._show_picture(name))
                case "PostPicture":
                    return self._offer(name, speaker)
                case "Yes" if offer:
                    return Reply(await self._post(offer[0], offer[1], speaker))
                case "No" | "Cancel" if offer:
                    return Reply("I did not post it.")
                case "Yes" | "No":
                    return Reply("I was not waiting for an answer.")
                case "Move" | "Turn":
                    return Reply(await self._move(intent, speaker))
                case "Explore" | "Follow" | "Approach" as mode:
                    await self._helm.set_mode(mode.lower())
                    return Reply(await self._with_failsafe(_SETTING_OFF[mode]))
                case "AdaptToPerson":
                    return Reply(await self._helm.adapt("people"))
                case "AdaptToRoom":
                    return Reply(await self._helm.adapt("collision"))
                case "Land":
                    return Reply(await self._if_flying(Mode.LAND, "I am landing."))
                case "Stop" | "Cancel" | "Hover":
                    return Reply(await self._if_flying(Mode.TELEOP, "I am braking to a hover."))
                case "EmergencyStop":
                    return Reply(await self._helm.set_estop(True))
                case "Status":
                    return Reply(self._status())
                case "Help":
                    return Reply(HELP, asks=True)
            return Reply(f"I did not understand that. {HELP}", asks=True)
        except FibiError as error:
            return Reply(str(error))
        except OSError as error:
            return Reply(f"The photo folder failed: {error.strerror}.")

    def take(self) -> str:
        if not (frame := self._telemetry.frame):
            raise FibiError("No frames come from the camera, so I took no picture.")
        self._photos.take(frame.jpeg)
        self._show(None)
        return "I took a picture."

    def rename(self, old: str | None, new: str) -> str:
        name = self._photos.rename(old, new)
        self._show(None)
        return f"I named it {name}."

    def _show_picture(self, name: str | None) -> str:
        name, _ = self._photos.find(name)
        return (
            f"{name} is in the cockpit."
            if self._show(name)
            else "No cockpit is open to show it in."
        )

    def _offer(self, name: str | None, speaker: Speaker) -> Reply:
        name, path = self._photos.find(name)
        posting.keys()
        speaker.offer = name, path.read_bytes(), time.monotonic()
        return Reply(f"Shall I post {name} on X, for anyone to see? Say yes or no.", asks=True)

    async def _post(self, name: str, jpeg: bytes, speaker: Speaker) -> str:
        if await _in_time(asyncio.to_thread(posting.post, jpeg, name), speaker):
            return f"I posted {name}."
        return "X has not answered yet. Look there before you try again."

    async def _move(self, intent: Intent, speaker: Speaker) -> str:
        slots = intent.slots
        word = slots.get("way") or slots.get("side", "")
        try:
            way, turning = _WAYS[word], intent.name == "Turn"
            amount = way.usual
            if slots.keys() & {"amount", "share", "length"}:
                amount = float((slots.get("amount") or _SHARES[slots["share"]]).replace(",", "."))
                amount *= 1.0 if turning else _METRES[slots["length"]]
        except (KeyError, ValueError):
            raise FibiError("I did not catch which way or how far, so I did not move.") from None
        unit, digits, scale = ("degrees", 0, math.pi / 180) if turning else ("metres", 1, 1.0)
        least = 2 * way.axis.near_enough / scale
        if not least <= amount <= way.most:
            span = f"{least:.2g} to {way.most:g} {unit}"
            raise FibiError(f"I can go {word} by {span} at a time, so I did not move.")
        move = await self._helm.start(speaker, way.axis, way.sign * amount * scale)
        ended = await _in_time(move.ended.wait(), speaker)
        done = f"{max(way.sign * move.done / scale, 0):.{digits}f} {unit}"
        if not ended:
            return f"I have gone {word} {done} so far, and am still going."
        went = f"I {'turned' if turning else 'went'} {word} {done}"
        return f"{went}, and stopped because {move.cut_short}." if move.cut_short else f"{went}."

    async def _if_flying(self, mode: Mode, words: str) -> str:
        """Asking for teleop would start idle motors, which "stop" must never do."""
        if not (flight := self._telemetry.flight):
            raise FibiError("I cannot hear the blimp, so I could not tell it.")
        if flight.mode is Mode.IDLE:
            return "My motors are already off."
        await self._helm.set_mode(mode.value)
        return await self._with_failsafe(words)

    async def _with_failsafe(self, words: str) -> str:
        await asyncio.sleep(0.2)  # For the supervisor's word to arrive.
        flight = self._telemetry.flight
        return f"{words} {flight.reason if flight else ''}".strip()

    def _status(self) -> str:
        flight = self._telemetry.flight
        state = self._telemetry.state
        charge = self._telemetry.charge
        if not flight:
            return "I cannot hear the blimp."
        parts = [f"My mode is {flight.mode.value}."]
        if state:
            speed_mps = math.hypot(*state.velocity[:2])
            parts.append(
                f"I am {state.position[2]:.1f} metres up, at {speed_mps:.1f} metres a second."
            )
        if charge:
            parts.append(f"The battery has {charge.voltage_v:.1f} volts.")
        parts += (activity.text for activity in self._telemetry.activities)
        return " ".join([*parts, flight.reason]).strip()


async def _in_time(work: Awaitable[object], speaker: Speaker) -> bool:
    """A post or a move goes on when the wait for it ends."""
    with contextlib.suppress(asyncio.TimeoutError):
        await asyncio.wait_for(work, speaker.patience_s)
        return True
    return False
