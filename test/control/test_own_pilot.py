"""A user's pilot: what it is shown, how its file is read, and each way in which it can fail."""

import contextlib
import math
import pickle

import numpy as np
import psutil
import pytest
from support.flights import CAMERA_ONLY, flight_in, fly, give_true_eyes, hall_with, open_view
from support.own_pilots import WANDERER, write_pilot
from support.programs import ROOT

from fibi_control.pilots import check_pilot, make_pilot
from fibi_control.pilots.base import PilotSettings
from fibi_control.pilots.own_file import PilotError
from fibi_core.errors import FibiError
from fibi_core.media.images import encode_jpeg
from fibi_core.settings.schema import load
from fibi_core.signals import Bump, Frame, State

FACING_Y = State(0.0, (5.0, 5.0, 1.2), 0.0, 0.0, math.pi / 2, (0.0, 0.0, 0.0), (0.0, 0.0, 0.0))


def running(name, limit_s=60):
    settings = load(PilotSettings, "pilot", {"pilot": name, "decide_limit_s": limit_s})
    return contextlib.closing(make_pilot(settings))


def ask(pilot, stamp, view=open_view):
    """Show it a frame that is as bright as 100 times its stamp, and one more that is newer."""
    for at in (stamp, stamp + 0.05):
        pilot.on_state(FACING_Y._replace(stamp=at))
        pilot.on_picture(Frame(at, encode_jpeg(np.full((12, 16, 3), round(100 * at), np.uint8))))
    return pilot.on_prediction(view(stamp))


def test_the_view_has_the_prediction_its_frame_the_state_and_the_map_from_the_nose(tmp_path):
    def near_on_the_left(stamp):
        return open_view(stamp)._replace(clearance_m=(4.0,) * 6 + (1.5,) * 3)

    saved = tmp_path / "view"
    keep = f"import pickle; open({str(saved)!r}, 'wb').write(pickle.dumps(view))"
    name = write_pilot(tmp_path, keep, "return api.Command(np.float32(0.25), -1, left_mps=2)")
    with running(name) as pilot:
        for step in range(1, 11):
            ask(pilot, step / 10, near_on_the_left)
        assert pickle.loads(saved.read_bytes()).bump is None
        pilot.on_bump(Bump(1.1, 0.0, 0.1))  # A push from behind.
        command = ask(pilot, 1.1, near_on_the_left)
    assert command[:4] == (0.25, 0.0, -1.0, 1.1)
    assert command.left_mps == 2.0
    assert {type(each) for each in command} == {float}
    view = pickle.loads(saved.read_bytes())
    assert view.prediction == near_on_the_left(1.1)
    assert view.state.stamp == pytest.approx(1.15)
    assert (view.frame.shape, view.frame.mean()) == ((12, 16, 3), 110)
    assert abs(view.bump.bearing_rad) == pytest.approx(math.pi)
    left_m, right_m = view.map.at(1.5, [0.6, -0.6]).obstacle_m
    assert left_m < 0.15 < 0.7 < right_m
    assert view.map.at(1.0, 0.0).seen > 0.8 > 0.1 > view.map.at(-1.5, 0.0).seen
    assert view.map.obstacle_m[15, 24] == left_m
    assert view.map.at(99, 99).seen == 0


def test_each_error_and_each_answer_that_is_no_command_is_reported_with_its_place(tmp_path):
    faults = {
        "1 / 0": "ZeroDivisionError",
        "sys.exit(3)": "SystemExit: 3",
        "api.Command(speed=1)": "TypeError",
        "None": "returned None",
        "(0.1, 0.2)": r"returned \(0.1, 0.2\)",
        "api.Command(float('nan'))": "forward_mps=nan",
        "api.Command(turn_radps=float('inf'))": "turn_radps=inf",
        "api.Command('fast')": "'fast'",
        "api.Command(np.ones(2))": "array",
    }
    answers = f"{[*faults, 'api.Command(0.1)']}[round(10 * view.prediction.stamp) - 1]"
    with running(write_pilot(tmp_path, f"return eval({answers})")) as pilot:
        for step, words in enumerate(faults.values(), 1):
            with pytest.raises(PilotError, match=words) as caught:
                ask(pilot, step / 10)
            assert f'{tmp_path}/mine.py", line ' in caught.value.trace
            assert "own_process" not in caught.value.trace
        assert ask(pilot, 1.0).forward_mps == 0.1


def test_a_slow_pilot_is_interrupted_where_it_is(tmp_path):
    name = write_pilot(tmp_path, "try: time.sleep(600)", "except Exception: time.sleep(600)")
    with running(name, 0.3) as pilot, pytest.raises(PilotError, match=r"over 0\.3 s") as caught:
        ask(pilot, 0.1)
    assert 'mine.py", line 7' in caught.value.trace


@pytest.mark.parametrize(
    "line",
    [
        "signal.signal(signal.SIGALRM, signal.SIG_IGN); time.sleep(600)",  # As in a C library.
        "import resource; resource.setrlimit(resource.RLIMIT_CORE, (0, 0)); os.abort()",
    ],
    ids=["hangs", "crashes"],
)
def test_a_pilot_that_hangs_or_crashes_shows_its_stack_and_leaves_no_process(tmp_path, capfd, line):
    before = set(psutil.Process().children())
    with running(write_pilot(tmp_path, line), 0.5 if "sleep" in line else 60) as pilot:
        with pytest.raises(PilotError, match="hung or crashed"):
            ask(pilot, 0.1)
        assert set(psutil.Process().children()) <= before
        assert ask(pilot, 0.2) is None
    assert 'mine.py", line 7 in decide' in capfd.readouterr().err


def test_a_file_works_as_people_save_it(tmp_path):
    (folder := tmp_path / "my pilots: é").mkdir()
    (folder / "gains.py").write_text("SPEED = 0.125")
    lines = "import gains, random", "random.random()", "return api.Command(gains.SPEED)"
    name, path = write_pilot(folder, *lines, name="Random.PY"), folder / "Random.PY"
    script = path.read_text() + "if __name__ == '__main__':\n    sys.exit('é')\n"
    path.write_bytes(script.replace("\n", "\r\n").encode("utf-8-sig"))
    with running(name) as pilot:
        assert ask(pilot, 0.1).forward_mps == 0.125


@pytest.mark.parametrize(
    ("source", "ending", "words"),
    [
        (None, ":Mine", "no such pilot file"),
        (b"", "", "name the class too"),
        (b"x = 1\ndef f(:\n", ":Mine", r"mine\.py:2: "),
        ("x = 1".encode("utf-16"), ":Mine", "Save it as UTF-8"),
        ("x = 'é'".encode("cp1252"), ":Mine", "utf-8"),
    ],
)
def test_a_file_that_cannot_be_run_is_refused_before_anything_starts(
    tmp_path, source, ending, words
):
    if source is not None:
        (tmp_path / "mine.py").write_bytes(source)
    with pytest.raises(FibiError, match=words):
        check_pilot(f"{tmp_path}/mine.py{ending}")


def test_a_class_that_cannot_be_made_is_refused(tmp_path):
    name = write_pilot(tmp_path, "pass")
    with pytest.raises(FibiError, match=r"no class mine that extends .* Choose from: Mine\.$"):
        running(name.replace(":Mine", ":mine"))
    (tmp_path / "mine.py").write_text("import absent_library")
    with pytest.raises(FibiError, match=r"(?s)No module named 'absent_library'.*line 1"):
        running(name)


def test_the_example_makes_way_and_turns_before_a_wall():
    chosen = {"pilot": WANDERER, "decide_limit_s": 60}
    camera = {"camera_hz": 10.0, "camera_width_px": 32}
    world = hall_with((3.5, 0, 0.1, 8.0, 2.5))
    flight = flight_in(world, "explore", shared=CAMERA_ONLY, simulator=camera, pilot=chosen)
    give_true_eyes(flight)
    with contextlib.closing(flight.pilot):
        truths = fly(flight, 25.0)
    assert flight.simulator.score.contacts == 0
    assert flight.simulator.score.distance_m > 2.5
    assert abs(truths[-1].yaw) > 0.5


def test_the_manuals_pilot_runs(tmp_path):
    page = (ROOT / "docs/own-pilot.md").read_text()
    (tmp_path / "mine.py").write_text(page.partition("```python\n")[2].partition("```")[0])
    with running(f"{tmp_path}/mine.py:Mine") as pilot:
        assert ask(pilot, 0.1).forward_mps > 0
        assert ask(pilot, 0.2, lambda stamp: open_view(stamp, 0.5)).turn_radps > 0
