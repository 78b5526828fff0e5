"""Typed commands, flown by the lock-step stack on the simulator's clock."""

import asyncio
import functools
import re
import time

import pytest
from support.flights import flight_in, fly, hall_with

from fibi_cockpit.navigator import Navigator
from fibi_cockpit.pictures import posting
from fibi_cockpit.pictures.photos import Photos
from fibi_cockpit.telemetry import Telemetry
from fibi_cockpit.teleop.manual_control import ManualControl
from fibi_cockpit.voice.assistant import Assistant, Speaker
from fibi_cockpit.voice.intents import Intent
from fibi_core.errors import FibiError
from fibi_core.signals import Frame, Mode


class Aboard:
    """Stands in for the ROS link between an assistant and a flight."""

    def __init__(self, folder, monkeypatch, world=None, mode="teleop"):
        self.flight, self.telemetry = flight_in(world, mode), Telemetry()
        monkeypatch.setattr(time, "monotonic", lambda: self.flight.time_s)  # asyncio's clock too.
        self.supervisor, self.photos = self.flight.supervisor, Photos(folder)
        manual = ManualControl(self, self.telemetry)
        self.navigator = Navigator(manual, self.telemetry, self.photos)
        self.assistant = Assistant(manual, self.navigator, self.telemetry, self.photos, bool)
        self.speaker = Speaker()
        self.flight.pilot.on_state = lambda state: self.telemetry.update("state", state)
        self.flight.pilot.on_bump = lambda bump: self.telemetry.update("bump", bump)
        fly(self.flight, 5)

    def steer(self, command):
        self.supervisor.on_manual(command, self.flight.time_s)

    async def set_mode(self, mode, places=()):
        await asyncio.sleep(0.01)
        accepted, reason = self.supervisor.set_mode(mode, self.flight.time_s, places=places)
        if not accepted:
            raise FibiError(f"Refused. {reason}")

    def say(self, *texts):
        """Type them all at once, and return the reply to the last when all are answered."""
        return asyncio.run(self._say(texts))

    async def _say(self, texts):
        self._report()
        replies = asyncio.gather(
            *(self.assistant.answer(Intent.from_text(t), self.speaker) for t in texts)
        )
        while not replies.done():
            self.flight.step()
            self._report()
            await asyncio.sleep(0)
        return replies.result()[-1]

    def _report(self):
        self.telemetry.update("setpoint", self.supervisor.step(self.flight.time_s))
        self.telemetry.update("flight", self.supervisor.flight_state)


@pytest.fixture
def aboard(tmp_path, monkeypatch):
    return functools.partial(Aboard, tmp_path, monkeypatch)


def test_a_move_ends_at_a_bump_and_says_how_far_it_went(aboard):
    blimp = aboard(hall_with((-0.8, 0.0, 0.2, 4.0, 2.5)))
    simulator = blimp.flight.simulator
    start_m = simulator.truth.position[0]
    reply = blimp.say("go back 1 m").text
    said = re.fullmatch(r"I went back about (.*) metres, and stopped because I bumped .*", reply)
    assert float(said[1]) == pytest.approx(start_m - simulator.truth.position[0], abs=0.12)
    fly(blimp.flight, 5)
    assert simulator.score.contacts == 1


def test_a_small_climb_is_told_in_centimetres(aboard):
    blimp = aboard()
    fly(blimp.flight, 15)
    start_m = blimp.flight.simulator.truth.position[2]
    said = re.fullmatch(r"I went up (\d) centimetres.", blimp.say("go up 4 cm").text)
    climbed_cm = 100 * (blimp.flight.simulator.truth.position[2] - start_m)
    assert int(said[1]) == pytest.approx(climbed_cm, abs=2)
    assert climbed_cm == pytest.approx(4, abs=2)


@pytest.mark.parametrize(
    ("mode", "texts", "then", "understood"),
    [
        ("explore", ["halt"], Mode.HOLD, True),
        ("land", ["wait"], Mode.HOLD, True),
        ("idle", ["stop"], Mode.IDLE, True),
        ("explore", ["stay here"], Mode.HOLD, True),
        ("idle", ["hold still"], Mode.IDLE, True),
        ("explore", ["go to the attic"], Mode.HOLD, False),
        ("idle", ["go to the attic"], Mode.IDLE, False),
        ("explore", ["this is the wrong way"], Mode.HOLD, False),
        ("idle", ["stpo"], Mode.IDLE, False),
        ("idle", ["go forward"], Mode.IDLE, False),
        ("idle", ["land"], Mode.IDLE, True),
        ("idle", ["explore", "stop"], Mode.HOLD, True),
        ("explore", ["don't go forward"], Mode.HOLD, False),
        ("explore", ["go forward 2 m", "stop"], Mode.HOLD, True),
        ("explore", ["go forward 2 m", "land"], Mode.LAND, True),
        ("explore", ["teleop mode"], Mode.TELEOP, True),
        ("hold", ["switch to manual control"], Mode.TELEOP, True),
        ("explore", ["go forward 2 m", "manual mode"], Mode.TELEOP, True),
        ("idle", ["teleop mode"], Mode.IDLE, False),
        ("explore", ["sing a song"], Mode.EXPLORE, False),
    ],
)
def test_stop_brakes_in_every_mode_and_never_starts_the_motors(
    aboard, mode, texts, then, understood
):
    blimp = aboard(mode="idle" if mode == "idle" else "teleop")
    blimp.supervisor.set_mode(mode, blimp.flight.time_s)
    start = blimp.flight.simulator.truth
    assert blimp.say(*texts).understood is understood
    assert blimp.supervisor.mode is then
    assert fly(blimp.flight, 2)[-1].position[0] == pytest.approx(start.position[0], abs=0.03)


def test_a_forced_landing_goes_on_and_says_so(aboard):
    blimp = aboard()
    blimp.supervisor.health.faults = lambda _: {"battery_low": ""}
    fly(blimp.flight, 0.5)
    reply = blimp.say("stop")
    assert (blimp.supervisor.mode, reply.understood) == (Mode.LAND, False)
    assert reply.text == 'Refused. The battery is low. "Emergency stop" stops the motors.'


def test_it_takes_off_from_the_floor(aboard):
    blimp = aboard()
    blimp.say("land")
    fly(blimp.flight, 30)
    assert blimp.supervisor.mode is Mode.IDLE
    assert re.fullmatch(r"I went up [\d.]+ metres.", blimp.say("take off").text)
    assert fly(blimp.flight, 5)[-1].position[2] == pytest.approx(1.2, abs=0.1)


@pytest.mark.parametrize(
    ("text", "offered"),
    [
        ("go forward 50 m", '"go forward 2 m"'),
        ("up 1 cm", '"go up 3 cm"'),
        ("turn 45", '"turn left 45 degrees"'),
        ("go right 80 cm", '"turn right", then "go forward 80 cm"'),
        ("go froward", '"go forward"'),
    ],
)
def test_a_refusal_offers_the_nearest_command(aboard, text, offered):
    reply = aboard().say(text)
    assert offered in reply.text
    assert not reply.understood


def test_it_is_the_picture_that_was_last_spoken_of(aboard, tmp_path, monkeypatch):
    for key in posting.KEYS:
        monkeypatch.setenv(key, "test")
    blimp = aboard()
    for name in ("first", "second"):
        blimp.telemetry.update("camera", Frame(0.0, name.encode()))
        blimp.say("take a picture", f"name it {name}")
    blimp.say("show picture first", "name it hall")
    assert {path.stem: path.read_text() for path in tmp_path.glob("*.jpg")} == {
        "hall": "first",
        "second": "second",
    }
    assert "Shall I post hall" in blimp.say("post it").text
    assert blimp.say("go ahead").text == "Shall I post hall? Say yes or no."
    assert not blimp.say("show picture third", "name it attic").understood
    assert blimp.say("show the last picture").text == "second is in the cockpit."
