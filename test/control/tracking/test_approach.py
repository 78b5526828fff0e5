import json
import re

import numpy as np
import pytest
from support.flights import open_view
from support.programs import fibi, refusal, result_of

from fibi_control.pilots.base import PilotSettings
from fibi_control.pilots.tracking.approach import ApproachPilot
from fibi_core.errors import FibiError
from fibi_core.settings.schema import load
from fibi_core.signals import Detection, Detections, Landmarks, State
from fibi_learning.tasks.target import voc


def marker(bearing_rad, range_m, score=0.8, cut=False):
    return Detection("marker", score, (0.4, 0.4, 0.5, 0.5), bearing_rad, range_m, cut)


def shown(frames, **changes):
    """What a pilot says and does after these frames, held at the origin."""
    pilot = ApproachPilot(load(PilotSettings, "pilot", changes))
    for number, found in enumerate(frames):
        pilot.on_state(State(number / 10, (0, 0, 1.2), 0, 0, 0, (0, 0, 0), (0, 0, 0)))
        pilot.on_targets(Detections(number / 10, found))
        command = pilot.on_prediction(open_view(number / 10))
    return pilot.activity.text, command


def test_false_and_cut_boxes_do_not_move_it():
    steady = [(marker(0.0, 1.2),)] * 10
    text, command = shown(steady * 2)
    assert text.startswith("Holding")
    assert shown(steady + [(marker(0.4, 3.0, 0.99), marker(0.0, 1.2))] * 10) == (text, command)
    text, command = shown(steady + [(marker(0.1, 2.5, cut=True),)] * 10)
    assert text == "Holding, 1.2 m from the target."
    assert abs(command.forward_mps) + abs(command.turn_radps) < 0.05


def test_a_box_in_one_frame_is_not_flown_to():
    assert shown([(), (marker(0.0, 3.0),), (), ()])[1].forward_mps < 0.001


def test_a_pair_is_centred_on_its_gap():
    pair = [(marker(0.3, 1.26, 0.9), marker(-0.3, 1.26))] * 10
    assert shown(pair, **{"approach.pair": True})[0].startswith("Holding")
    assert shown(pair)[1].turn_radps > 0.1


def test_a_gap_that_it_waits_before_is_taken_in_the_end():
    pilot, speeds_mps = ApproachPilot(load(PilotSettings, "pilot")), []
    walls = tuple((0.8 + step / 10, left_m, 1.4) for step in range(7) for left_m in (-0.5, 0.5))
    for stamp in (number / 10 for number in range(90)):
        pilot.on_state(State(stamp, (0, 0, 1.2), 0, 0, 0, (0, 0, 0), (0, 0, 0)))
        pilot.on_targets(Detections(stamp, (marker(0.0, 4.0),)))
        pilot.on_landmarks(Landmarks(stamp, walls))
        speeds_mps.append(pilot.on_prediction(open_view(stamp)).forward_mps)
    assert np.mean(speeds_mps[15:30]) < 0.1 < np.mean(speeds_mps[-15:])


def test_scored_flights_come_to_rest_at_one_marker_and_at_a_pair():
    result = result_of("eval", "--task", "approach", "--seeds", "802-803", "--model", "tiny")
    assert (result["success"], result["contacts"]) == (1, 0)


@pytest.fixture
def examples(tmp_path):
    folder = tmp_path / "my é set"
    assert fibi("examples", "--count", 20, "--out", folder).returncode == 0
    return folder


@pytest.mark.parametrize(
    "resave",
    [
        lambda text: ("\ufeff" + text.replace("\n", "\r\n")).encode(),
        lambda text: text.encode("utf-16"),
        lambda text: f'\n<?xml version="1.0"?>\n{text}\n\n'.encode(),
        lambda text: re.sub(r"(min|max)>(\d+)<", r"\1> \2.0 <", text).encode(),
        lambda text: text.replace("<filename>", "<filename>C:\\Photos\\").encode(),
    ],
)
def test_annotations_as_other_tools_save_them(examples, resave):
    before = [each.boxes for each in voc.read(examples)]
    assert any(before)
    for file in examples.glob("*.xml"):
        file.write_bytes(resave(file.read_text()))
    assert [each.boxes for each in voc.read(examples)] == before


def test_a_faulty_annotation_is_named(examples):
    file = next(each for each in sorted(examples.glob("*.xml")) if "<xmin>" in each.read_text())
    text = file.read_text()
    for spoiled, words in (
        (text[:100], "Fix it"),
        ("", "Fix it"),
        (text.replace("xmin", "left"), "lacks"),
        (re.sub(r"<width>\d+", "<width>999", text), "999 by"),
    ):
        file.write_text(spoiled)
        with pytest.raises(FibiError, match=f"{file.name}.*{words}"):
            list(voc.read(examples))


def test_examples_train_a_detector_that_predict_runs(examples, tmp_path):
    pytest.importorskip("torch", reason="needs PyTorch: ./fibi install train")
    options = "--task", "target", "--from", "marker", "--minutes", 0.01, "--out", tmp_path / "model"
    assert "no annotated objects" in refusal("train", tmp_path / "absent", *options)
    assert result_of("train", examples, *options, "--keep-worse")["before"]["ap50"] > 0.6
    lines = fibi(
        "predict", examples, "--task=target", "--model", tmp_path / "model", "--json"
    ).stdout
    assert {f["label"] for line in lines.splitlines() for f in json.loads(line)["found"]} == {
        "marker"
    }
