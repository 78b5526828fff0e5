"""The Pi's set-up script, in dry runs with no program that could change this machine."""

import shutil
import subprocess

import pytest
from support.programs import ROOT

BASH = shutil.which("bash")
# There is no apt-get, install or systemctl among these, so a step that is really taken fails.
READING_TOOLS = "dirname", "readlink", "grep", "sed", "mktemp", "rm", "id"


@pytest.fixture
def set_up(tmp_path):
    for name in READING_TOOLS:
        (tmp_path / name).symlink_to(shutil.which(name))
    (tmp_path / "apt-cache").write_text('#!/bin/sh\necho "  Candidate: $CANDIDATE"')
    (tmp_path / "apt-cache").chmod(0o755)

    def run(*arguments, candidate="(none)"):
        command = [BASH, ROOT / "config/setup_pi.sh", "--dry-run", "--user=root", *arguments]
        environment = {"PATH": str(tmp_path), "CANDIDATE": candidate}
        return subprocess.run(command, capture_output=True, text=True, env=environment)

    return run


def test_what_has_no_package_is_built_where_the_unit_looks(set_up):
    built, packaged = set_up("ssh"), set_up("ssh", candidate="1.79-1")
    assert (built.returncode, built.stderr) == (packaged.returncode, packaged.stderr) == (0, "")
    unit = (ROOT / "config/systemd/pigpiod.service").read_text()
    for program in ("pigpiod", "pinctrl"):
        assert f" /usr/local/bin/{program}\n" in built.stdout
        assert f"={program} " in unit
    assert "recommends pigpiod\n" in packaged.stdout
    assert "git" not in packaged.stdout.split()
    assert built.stdout.endswith("Nothing was changed.\n")


def test_a_sideways_motor_makes_eight_pins(set_up):
    assert set_up("ssh", "--pins=12,13,5,6,19,26,16,25").returncode == 0
    assert set_up("ssh", "--pins=12,13,5,6,19,26,16").returncode != 0


def test_only_the_route_on_board_gets_the_libraries(set_up):
    assert {"python3-opencv", "libopenblas0-pthread"} <= set(set_up("onboard").stdout.split())
    assert "python3-opencv" not in set_up("ssh").stdout


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ("", "give either ssh or onboard"),
        ("ssh --force", "no option '--force'"),
        ("ssh --pins", "needs a value"),
        ("ssh --pins=12,13", "six BCM numbers"),
        ("ssh --pins 2,3,4,5,6,7", "six BCM numbers"),
    ],
)
def test_a_mistake_is_refused_before_any_step(set_up, arguments, words):
    done = set_up(*arguments.split())
    assert (done.returncode, done.stdout) == (2, "")
    assert words in done.stderr
