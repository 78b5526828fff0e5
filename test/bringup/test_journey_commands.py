"""`fibi hold`, `goto`, `home`, `patrol` and `places`, and the options that go with them."""

import json
import shutil
import subprocess
import sys

import pytest
from support.bags import RECORDING
from support.journeys import QUIET_PILOT, Narrator
from support.programs import FIBI, fibi, wait_for

from fibi_bringup.cli import make_parser
from fibi_core.errors import FibiError

pytestmark = pytest.mark.usefixtures("domain")


def settings(node, *words):
    options = make_parser().parse_args(list(map(str, words)))
    return next(each.overrides for each in options.graph(options) if each.name == node)


def test_only_a_real_blimp_keeps_a_map_unasked_and_each_has_its_own(tmp_path):
    def file(*words):
        return settings("places", *words).get("file", "")

    assert file("fly") == file("ground") != file("fly", "--namespace", "blue")
    assert file("fly").startswith(str(tmp_path / "state/fibi/"))
    assert file("sim") == file("fly", "--places", "None") == ""
    assert file("sim", "--places", tmp_path / "flat.npz") == str(tmp_path / "flat.npz")


def test_a_replay_opens_no_map_that_a_bag_names(tmp_path):
    bag = shutil.copytree(RECORDING, tmp_path / "bag")
    with (bag / "settings.yaml").open("a") as file:
        file.write(f"places:\n  ros__parameters: {{file: {tmp_path / 'mine.npz'}}}\n")
    assert settings("places", "replay", bag)["file"] == ""
    (tmp_path / "same.yaml").write_text("places:\n  ros__parameters: {file: mine.npz}\n")
    assert settings("places", "replay", bag, "--settings", tmp_path / "same.yaml")["file"] == ""


@pytest.mark.parametrize(
    ("words", "mode", "places"),
    [
        (["--to", "The Living Room"], "goto", "living room"),
        (["--to", "hall, Kitchen,"], "patrol", "hall,kitchen"),
        (["--mode", "patrol", "--to", "hall"], "patrol", "hall"),
        (["--mode", "home"], "home", ""),
    ],
)
def test_a_simulated_flight_starts_on_its_journey(words, mode, places):
    supervisor = settings("supervisor", "sim", *words)
    assert (supervisor["start_mode"], supervisor.get("start_places", "")) == (mode, places)


def test_a_blimp_that_has_only_its_own_packages_can_start_the_commands():
    script = (
        "import sys; sys.modules.update(fibi_cockpit=None, fibi_sim=None, fibi_learning=None)\n"
        "from fibi_bringup.cli import make_parser; make_parser().parse_args(['goto', 'hall'])"
    )
    assert subprocess.run([sys.executable, "-c", script]).returncode == 0


def test_tags_hang_only_when_asked_for():
    assert settings("simulator", "sim", "--tags")["tags"]
    assert "tags" not in settings("simulator", "sim")


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["sim", "--mode", "goto"], "takes one place"),
        (["sim", "--mode", "follow", "--to", "hall"], "goto and patrol"),
        (["sim", "--to", "x" * 41], "1 to 40 characters"),
        (["sim", "--places", "."], "is a folder"),
        (["fly", "--no-predictor", "--places", "flat.npz"], "fibi ground"),
    ],
)
def test_options_that_cannot_work_start_nothing(words, cause):
    with pytest.raises(FibiError, match=cause):
        settings("supervisor", *words)


def test_the_commands_name_places_and_see_each_journey_to_its_end(start, outsider, tmp_path):
    from fibi_msgs.msg import FlightState, MapFix

    flight, pilot = outsider.listen(FlightState, "flight_state"), Narrator(outsider)
    fixes, file = outsider.listen(MapFix, "map_fix"), tmp_path / "flat.npz"
    quick = "--seed=803", "--profile=zero-w", "--no-cockpit", "--mode=teleop"
    start(*FIBI, "sim", *quick, "--places", file, *QUIET_PILOT)
    fixes.next(lambda fix: fix.places)
    assert fibi("hold").returncode == 0
    flight.next(lambda state: state.mode == "hold")

    named = json.loads(fibi("places", "add", "The", "Living", "Room", "--json").stdout)
    assert {place["name"] for place in named["places"]} == {"home", "living room"}
    assert file.exists()
    refused = fibi("goto", "attic")
    assert refused.returncode == 2
    assert "home, living room" in refused.stderr

    def set_off(*words, elsewhere="going"):
        pilot.say(elsewhere, "somewhere else")
        command = start(*FIBI, *words)
        wait_for(lambda: "Starting the journey" in command.output, "the journey")
        return command

    goto = set_off("goto", "living", "room", elsewhere="arrived")
    assert flight.next(lambda state: state.mode == "goto").places == ["living room"]
    pilot.say("arrived", "living room")
    assert goto.wait() == 0
    assert goto.output.endswith("Arrived at the living room.\n")

    assert set_off("home").ctrl_c() == 130
    flight.next(lambda state: state.mode == "hold")

    goto = set_off("goto", "home")
    assert fibi("patrol", "living", "room,", "home").returncode == 0
    assert goto.wait() == 1
    assert "interrupted: the mode is now patrol" in goto.output
    assert flight.next(lambda state: state.mode == "patrol").places == ["living room", "home"]

    goto = set_off("goto", "home")
    pilot.say("failed", "home", "Could not reach home. It is shut in.")
    assert goto.wait() == 1
    assert "Gave up on the way home." in goto.output

    assert "forgotten the living room" in fibi("places", "forget", "living_room").stdout
    assert fixes.next(lambda fix: len(fix.places) == 1).places[0].name == "home"
