"""The parts list and the systemd units of the reference blimp."""

import json
import re
import shlex
import shutil
import subprocess

import pytest
from support.programs import ROOT

from fibi_bringup.cli import make_parser
from fibi_bringup.hardware.doctor import SCHEMAS
from fibi_core.errors import FibiError
from fibi_core.reporting.omissions import take_notes
from fibi_core.settings.body import shipped_body
from fibi_core.settings.schema import load, profile_files, read_overrides

PAGE = (ROOT / "docs/build.md").read_text()


@pytest.fixture
def derive(capsys):
    def run(words):
        options = make_parser().parse_args(["body", *shlex.split(words), "--json"])
        options.run(options)
        return json.loads(capsys.readouterr().out) | {"notes": take_notes()}

    return run


def test_the_parts_list_and_the_reference_profile_come_from_one_calculation(derive):
    found = derive(re.search(r"^fibi body (.*)", PAGE, re.M)[1])
    envelope, *gondola, ballast = map(
        float, re.findall(r"^\| [^*|][^|]*\|[^|]*\| ([\d.]+) \|$", PAGE, re.M)
    )
    total, lift = (
        float(re.search(rf"\*\*{name}\*\*.*?\| \*\*([\d.]+)", PAGE)[1])
        for name in ("Total", "Lift")
    )
    assert envelope + sum(gondola) + ballast == pytest.approx(total) == lift + 0.3
    assert [envelope, sum(gondola), ballast, lift] == pytest.approx(
        [found[f"{name}_g"] for name in ("envelope", "gondola", "ballast", "lift")], abs=0.06
    )
    profile = read_overrides(profile_files(["reference"]), SCHEMAS)["motors"]
    assert profile == {name: value for name, value in found.items() if name.startswith("body.")}


def test_the_table_of_balloons_comes_from_it_too(derive):
    rows = re.findall(r"^\| (\d+) inch \| (\d+) g \| (\d+)% \|(.*)\|$", PAGE, re.M)
    assert len(rows) == 5
    for inches, grams, helium, rest in rows:
        words = f"--flat {inches}in --envelope {grams}g --helium {helium} --gondola 86g"
        if "does not float" in rest:
            with pytest.raises(FibiError, match="would not float"):
                derive(words)
            continue
        found = derive(words)
        size = f"{found['body.diameter_m']:.2f} × {found['body.height_m']:.2f} m"
        assert rest == f" {size} | {found['volume_litres']:.0f} | {found['ballast_g']:.0f} g "


def test_gt_mabs_own_weighing_gives_its_mass(derive):
    found = derive(
        "--diameter 77cm --height 0.51m --envelope 38g --gondola 60g --lift 74g --helium 100"
    )
    assert found["body.mass_kg"] == pytest.approx(shipped_body().mass_kg, rel=0.05)
    assert (found["body.diameter_m"], "body.thrust_n" in found) == (0.77, False)


def test_thin_air_and_a_thin_margin_are_allowed_for(derive):
    found = derive("--flat 1016mm --envelope 0.047kg --gondola 86G --altitude 1000")
    assert found["lift_g"] == pytest.approx(151.4 * 0.887, rel=0.005)
    assert "little ballast" in found["notes"][0]


@pytest.mark.parametrize(
    ("words", "reason"),
    [
        ("--flat 40", "with a unit"),
        ("--flat 1,02m", "with a unit"),
        ("--flat 40m", "from 0.2 to 3 m"),
        ("--diameter 80cm", "--height"),
        ("--flat 40in --lift 1kg", "Check both"),
        ("--diameter 3m --height 3m", "outside the range that Fibi supports"),
    ],
)
def test_a_size_that_cannot_be_right_is_refused(derive, words, reason):
    with pytest.raises(FibiError, match=reason):
        derive(f"{words} --envelope 47g --gondola 86g")
    take_notes()


def test_the_wiring_diagram_has_the_shipped_pins():
    drawn = re.findall(r">BCM (\d+),", (ROOT / "docs/images/wiring.svg").read_text())
    pins = load(SCHEMAS["motors"], "motors").pins
    assert list(map(int, drawn)) == [*pins.sonar("front"), *pins.sonar("down"), *pins.motors]


@pytest.mark.skipif(not shutil.which("systemd-analyze"), reason="needs systemd")
def test_systemd_understands_the_units(tmp_path):
    for unit in (ROOT / "config/systemd").iterdir():
        text = re.sub(r"=(pigpiod|pinctrl) ", "=true ", unit.read_text())
        (tmp_path / unit.name.replace("@", "@pi")).write_text(text)
    done = subprocess.run(
        ["systemd-analyze", "verify", *tmp_path.glob("*.service")], capture_output=True
    )
    assert (done.returncode, done.stderr) == (0, b"")
