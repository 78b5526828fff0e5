import argparse
import importlib
import pkgutil
import re
import subprocess
import sys

import pytest
from support.programs import fibi, refusal, result_of

from fibi_bringup import commands as command_modules
from fibi_bringup.cli import Parser, make_parser
from fibi_bringup.commands import flights
from fibi_bringup.graph import node_class
from fibi_core.settings.schema import CONFIG_DIR, load

NO_ROS = (
    "import sys; sys.modules['rclpy'] = sys.modules['torch'] = None;"
    "import fibi_bringup.cli as c; sys.exit(c.main())"
)


def without_ros(*arguments):
    return subprocess.run(
        [sys.executable, "-c", NO_ROS, *arguments], capture_output=True, text=True
    )


def test_an_evaluation_repeats_exactly_on_any_number_of_cores(monkeypatch):
    command = "eval", "--task", "explore", "--seeds", "800-801", "--minutes", 0.3, "--camera-only"
    first = result_of(*command)
    monkeypatch.delenv("LOKY_MAX_CPU_COUNT")
    second = result_of(*command)
    assert first["flights"] == second["flights"]
    assert first["mean_speed_mps"] == pytest.approx(first["distance_m"] / 36)
    assert first["distance_m"] > 1
    assert 0 < first["coverage"] < 1


def test_hold_is_scored_in_a_strong_draught():
    short = "--seeds", 804, "--minutes", 0.4, "--profile", "zero-w"
    result = result_of("eval", "--task", "hold", *short)
    assert (result["conditions"], result["flights"][0]["draught_mps"]) == ("standard", 0.06)
    assert 0 < result["position_rms_m"] < 0.4
    assert result["contacts"] == 0


def test_the_planner_goes_far_and_beats_flying_blind():
    command = "eval", "--seeds", "800-802", "--minutes", 1, "--camera-only", "--model", "tiny"
    planner, blind = (result_of(*command, "--pilot", name) for name in ("planner", "straight"))
    assert planner["contacts"] < blind["contacts"] / 2
    # A pilot that only hovers, or that circles on one spot, touches nothing either.
    assert planner["distance_m"] > 0.6 * blind["distance_m"]
    assert planner["coverage"] > 0.6 * blind["coverage"]


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["eval", "--seeds", "9-3"], "rising range"),
        (["eval", "--minutes", "nan"], "'nan' is not a number"),
        (["eval", "--pilot", "ace"], "planner, flot, straight, learned"),
        (["eval", "--model", "nothing"], "nothing: no such model"),
        (["eval", "--settings", "absent.yaml"], "absent.yaml: No such file"),
        (["predict", "absent.jpg"], "absent.jpg: no such file"),
        (["sim", "--namespace", "2 blimps"], "not a valid ROS name"),
        (["mode", "warp"], "invalid choice"),
    ],
)
def test_bad_input_gets_one_message(arguments, words):
    assert words in refusal(*arguments)


def test_without_ros_or_torch_eval_works_and_the_graph_says_how_to_get_it():
    assert without_ros("eval", "--minutes", "0.05", "--seeds", "800").returncode == 0
    for command in (["sim"], ["stop", "--peers", "127.0.0.1"]):
        done = without_ros(*command)
        assert done.returncode == 2
        assert "install ROS 2 Jazzy" in done.stderr


def test_no_arguments_shows_the_commands():
    assert "teleop" in fibi().stdout


def every_command():
    commands = Parser(prog="fibi").add_subparsers()
    for found in pkgutil.iter_modules(command_modules.__path__):
        module = importlib.import_module(f"{command_modules.__name__}.{found.name}")
        if hasattr(module, "register"):
            module.register(commands)
    return commands.choices


def test_the_help_lists_every_command_once_on_one_line(monkeypatch):
    monkeypatch.setenv("COLUMNS", "80")
    text = make_parser().format_help()
    listed = re.findall(r"^  (\w+) +[A-Z].*\.$", text, re.MULTILINE)
    assert sorted(listed) == sorted(every_command())
    assert max(map(len, text.splitlines())) < 80


def test_each_commands_help_prints_and_explains_its_options_in_sentences(capsys):
    for name, parser in every_command().items():
        with pytest.raises(SystemExit, match="0"):
            make_parser(name).parse_args([name, "--help"])
        assert capsys.readouterr().out.startswith(f"usage: fibi {name} [-h]")
        for action in parser.options.values():
            assert action.help == argparse.SUPPRESS or action.help.endswith("."), action


@pytest.mark.parametrize(
    ("option", "node", "setting"),
    [
        ("model", "predictor", "model"),
        ("people_model", "people", "people_model"),
        ("target_model", "targets", "target_model"),
        ("target_height", "targets", "target_height_m"),
        ("pilot", "pilot", "pilot"),
        ("seed", "simulator", "seed"),
        ("conditions", "simulator", "conditions"),
        ("port", "cockpit", "port"),
    ],
)
def test_the_help_states_the_default_that_is_in_config(option, node, setting):
    default = getattr(load(node_class(node).schema, node), setting)
    assert f"The default is {default}" in every_command()["sim"].options[option].help


def test_the_help_names_every_shipped_profile():
    text = every_command()["sim"].options["profile"].help
    assert {file.stem for file in CONFIG_DIR.glob("profiles/*.yaml")} < set(
        re.split(r"[, ]+", text)
    )


def test_launch_files_can_read_every_option_of_their_command():
    flights.register(commands := Parser().add_subparsers())
    for parser in commands.choices.values():
        flags = {flag for action in parser.options.values() for flag in action.option_strings}
        assert flags >= set(re.findall(r"\[(--[\w-]+)", parser.format_usage())) > {"--record"}
