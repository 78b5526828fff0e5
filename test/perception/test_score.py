"""`fibi score` gives the figures that can be worked out by hand, and never shows a model the truth."""

import json
import math

import cv2
import numpy as np
import pytest
from support.bags import RECORDING, jpeg_image, sonar, write_bag

from fibi_bringup.cli import main
from fibi_core.media.sources import FrameReader, Motion
from fibi_core.reporting.omissions import take_notes
from fibi_core.signals import Optics
from fibi_perception.collision import scoring
from fibi_perception.collision.recorded import RecordedPredictor
from fibi_perception.collision.scoring import Outcome

INFRARED = 1
FRAME = cv2.resize(np.random.default_rng(0).integers(0, 255, (6, 8, 3), np.uint8), (160, 120))


@pytest.fixture
def fibi(capsys, monkeypatch):
    """Run the command in this process, and return its status and what it wrote."""
    monkeypatch.setattr("signal.signal", lambda *_: None)
    take_notes()
    return lambda *words: (main([*map(str, words), "--model=tiny"]), *capsys.readouterr())


def ranged_bag(path, ranges_m, radiation=INFRARED):
    frames = [jpeg_image(1 + n / 4, np.roll(FRAME, 9 * n, axis=0)) for n in range(len(ranges_m))]
    ranges = [sonar(1.02 + n / 4, each, radiation=radiation) for n, each in enumerate(ranges_m)]
    return write_bag(path, {"/cam": frames, "/tof": ranges})


@pytest.fixture
def photos(tmp_path):
    """Walls at 0.5, 1.5 and 6 m, with something nearer that is outside the cone."""
    for part in ("rgb", "depth"):
        (tmp_path / "set" / part).mkdir(parents=True)
    for number, wall_mm in enumerate((500, 1500, 6000)):
        depth_mm = np.full((60, 80), wall_mm, np.uint16)
        depth_mm[:, :28] = 300
        cv2.imwrite(str(tmp_path / f"set/rgb/{number}.png"), FRAME)
        cv2.imwrite(str(tmp_path / f"set/depth/{number}.png"), depth_mm)
    np.savetxt(tmp_path / "set/K.txt", np.reshape(Optics.ideal(160, 120).matrix, (3, 3)))
    return tmp_path / "set"


def truths_m(*paths):
    return [scoring.true_clearance_m(frame) for frame in FrameReader(truth=True).read(*paths)]


def test_the_figures_are_those_worked_out_by_hand():
    near, far = [Outcome(0.5, 1.0, 0.25)], [Outcome(2.0, 0.5, 0.4), Outcome(2.0, 4.0, 3.0)]
    figures = scoring.summary({"near": near, "far": far})
    assert [(each["frames"], each["auc"]) for each in figures.pop("inputs")] == [
        (1, None),
        (2, None),
    ]
    assert figures == pytest.approx(
        {
            "frames": 3,
            "log_error": math.log(2 * 4 * 2) / 3,
            "constant_log_error": math.log(4) / 3,
            "auc": 0.5,
            "bound_holds": 2 / 3,
            "bound_ratio": 0.5,
        }
    )


def test_only_a_steady_difference_over_enough_frames_is_more_than_chance():
    rng = np.random.default_rng(0)

    def outcomes(spread, count):
        """Neighbouring frames share their error, as a video's do."""
        guesses_m = np.exp(rng.normal(0, spread, count // 10)).repeat(10)
        return {"walk": [Outcome(1.0, each, each) for each in guesses_m]}

    better = scoring.comparison(outcomes(0.1, 400), outcomes(0.4, 400))
    assert better["significant"]
    assert better["difference"] == pytest.approx(-0.24, abs=0.08)
    assert not scoring.comparison(outcomes(0.1, 40), outcomes(0.4, 40))["significant"]
    alike = [scoring.comparison(outcomes(0.3, 400), outcomes(0.3, 400)) for _ in range(10)]
    assert sum(each["significant"] for each in alike) <= 2
    assert scoring.comparison(same := outcomes(0.3, 400), same)["p_value"] == 1


def test_the_truth_comes_from_depth_ranges_and_labels(photos, tmp_path):
    assert truths_m(photos) == pytest.approx([0.5, 1.5, 4.0], rel=0.01)
    readings_m = [0.7, math.inf, -math.inf, 2.0]
    assert truths_m(ranged_bag(tmp_path / "light", readings_m)) == pytest.approx([0.7, 4, 0.1, 2])
    assert math.isnan(truths_m(ranged_bag(tmp_path / "sound", readings_m, 0))[1])
    assert math.isnan(truths_m(ranged_bag(tmp_path / "zero", [0.7, 0.0]))[1])
    (photos / "labels.csv").write_text("image,range_m\nrgb/0.png,0.8\nrgb/2.png,inf\n")
    assert truths_m(photos) == [0.8, 4.0]


def test_it_scores_what_predict_says_whatever_the_truth_is(fibi, tmp_path):
    near_m, far_m = [0.5, 0.6, 0.7, 0.8], [3.0, 3.1, 3.2, 3.3]
    near, far = ranged_bag(tmp_path / "near", near_m), ranged_bag(tmp_path / "far", far_m)
    lines = fibi("predict", near, "--json")[1].splitlines()
    guesses_m = np.array([json.loads(line)["clearance_m"][4] for line in lines])
    result = json.loads(fibi("score", near, far, "--json")[1])
    errors = [abs(np.log(guesses_m / each)).mean() for each in (near_m, far_m)]
    assert [each["log_error"] for each in result["inputs"]] == pytest.approx(errors)
    assert (result["frames"], result["auc"]) == (8, 0.5)


def test_a_part_is_chosen_by_numbers_or_by_files(fibi, photos):
    by_numbers = fibi("score", photos, "--start=1", "--end=3", "--json")[1]
    assert by_numbers == fibi("score", photos / "rgb/1.png", photos / "rgb/2.png", "--json")[1]
    assert json.loads(by_numbers)["constant_log_error"] == pytest.approx(
        math.log(4 / 1.5) / 2, 0.01
    )
    assert "may be due to chance" in fibi("score", photos, "--against=resnet18")[1]


def test_input_with_nothing_to_score_is_refused(fibi, photos, tmp_path):
    blind = write_bag(tmp_path / "blind", {"/cam": [jpeg_image(1, FRAME)]})
    cv2.imwrite(str(tmp_path / "photo.png"), FRAME)
    for words, cause in (
        ([blind], "no front topic"),
        ([tmp_path / "photo.png"], "no frame has a true clearance"),
        ([photos, "--start=3"], "no frames from --start to --end"),
    ):
        status, _, message = fibi("score", *words)
        assert (status, cause in message) == (2, True)


def test_motion_is_used_within_a_recording_and_forgotten_after_it():
    moving, stills = (
        list(FrameReader(motion=motion).read(RECORDING))[-8:]
        for motion in (Motion.OPTIONAL, Motion.IGNORED)
    )
    predictor = RecordedPredictor("depth")
    first, again, alone = ([*map(predictor.predict, each)] for each in (moving, moving, stills))
    assert first == again
    assert first[0] == alone[0]
    assert first[-1] != alone[-1]
