import functools
import itertools
import shutil

import cv2
import numpy as np
import pytest
from support.bags import RECORDING
from support.lenses import LENSES, through
from support.programs import FIBI, refusal, result_of

from fibi_core.errors import FibiError
from fibi_core.geometry import rotation
from fibi_core.media.images import decode
from fibi_core.media.sources import FrameReader, Motion
from fibi_core.optics.lens import camera_matrix, resized
from fibi_core.pose_history import OPTICAL_AXES, Pose
from fibi_core.settings.body import shipped_body
from fibi_core.settings.schema import load
from fibi_core.signals import Optics
from fibi_learning.tasks.depth.consensus import consensus_depths_m
from fibi_perception.collision.depth_predictor import DepthPredictor
from fibi_perception.motion.depth import DepthFinder, DepthMap
from fibi_perception.motion.plane_sweep import View, projection
from fibi_sim.render.camera import Camera
from fibi_sim.render.renderer import Renderer
from fibi_sim.settings import SimulatorSettings
from fibi_sim.simulator import Simulator
from fibi_sim.world.homes import home


@functools.cache
def filmed(stride_m=0.05, count=10):
    """A slow turn and a slide through a home: the optics, and each frame, pose and true depth."""
    blimp = Simulator(load(SimulatorSettings, "simulator", {"seed": 803})).blimp
    camera, renderer, frames = Camera(np.random.default_rng(0)), Renderer(home(803)), []
    for step in range(count):
        attitude = rotation(0.0, 0.0, blimp.angles[2] + 0.02 * step)
        position = blimp.position + np.array(attitude) @ (0.8, 0.6, 0) * stride_m * step
        view = renderer.render(camera.lens, tuple(position), attitude)
        image = decode(camera.capture(view.radiance), "")
        frames.append((image, Pose(position, attitude @ OPTICAL_AXES), view.depth_m))
    return camera.lens.optics(0.0), frames


def last_depth(optics, frames, scale=1.0):
    finder = DepthFinder("depth")
    finder.optics = optics
    for number, (image, pose, _) in enumerate(frames):
        depth = finder.find(number / 5, image, pose._replace(position=scale * pose.position))
    return depth.metres(image.shape)


@pytest.fixture
def walk(tmp_path):
    (optics, frames), folder = filmed(), tmp_path / "a walk é"
    for part in ("rgb", "depth"):
        (folder / part).mkdir(parents=True)
    for number, (image, _, depth_m) in enumerate(frames):
        cv2.imencode(".png", image)[1].tofile(folder / f"rgb/{number + 1}.png")
        cv2.imencode(".png", np.uint16(1000 * depth_m))[1].tofile(
            folder / f"depth/{number + 1}.png"
        )
    np.savetxt(folder / "K.txt", np.reshape(optics.matrix, (3, 3)))
    poses = [[*np.c_[p.attitude, p.position].ravel(), 0, 0, 0, 1] for _, p, _ in frames]
    np.savetxt(folder / "poses.txt", poses)
    return folder


def test_depth_is_metric_and_follows_the_scale_of_the_motion():
    optics, frames = filmed()
    metres = last_depth(optics, frames)
    assert np.isfinite(metres).mean() > 0.7
    assert np.nanmean(abs(metres / frames[-1][2] - 1)) < 0.2
    assert np.nanmedian(last_depth(optics, frames, 0.6) / metres) < 0.9


def test_turning_on_the_spot_it_says_unknown_and_still_guards_the_blimp():
    optics, frames = filmed(stride_m=0.0)
    assert np.isnan(last_depth(optics, frames)).all()
    predictor = DepthPredictor("depth", 1, shipped_body())
    assert predictor.predict(0.0, frames[0][0], frames[0][1]).valid
    assert max(predictor.predict(0.1, np.zeros_like(frames[0][0])).clearance_m) <= 0.4


def test_the_command_writes_millimetres_for_a_folder_and_a_bag(walk, tmp_path):
    assert result_of("depth", walk, "--out", tmp_path / "out")["frames"] == 10
    first, last = (
        cv2.imread(str(tmp_path / f"out/{n}.png"), cv2.IMREAD_UNCHANGED) for n in (1, 10)
    )
    true = cv2.imread(str(walk / "depth/10.png"), cv2.IMREAD_UNCHANGED)
    assert (last.dtype, last.shape, first.any()) == (np.uint16, true.shape, False)
    assert np.mean(abs(last / true - 1)[last > 0]) < 0.2
    assert result_of("depth", RECORDING, "--out", tmp_path / "bag")["answered"] > 0.2


def test_poses_as_a_spreadsheet_saves_them_and_faulty_ones(walk, tmp_path):
    clean, file = result_of("depth", walk, "--out", tmp_path / "clean"), walk / "poses.txt"
    poses = np.loadtxt(file)
    np.savetxt(file, poses, "%.9f", ",", "\r\n", encoding="utf-8-sig")
    assert result_of("depth", walk, "--out", tmp_path / "sheet") == pytest.approx(clean, abs=1e-3)
    for faulty, words in (
        (poses[:-1], "144 numbers, not 160"),
        (poses.reshape(-1, 4, 4).swapaxes(1, 2).reshape(-1, 16), "row by row"),
    ):
        np.savetxt(file, faulty)
        assert words in refusal("depth", walk, "--out", tmp_path / "faulty")
    assert not (tmp_path / "faulty").exists()


def test_poses_in_another_unit_or_convention_are_refused_with_the_cause(walk):
    poses = np.loadtxt(walk / "poses.txt").reshape(-1, 4, 4)
    units = np.ones((4, 4))
    units[:3, 3] = 10
    for faulty, words in (
        (poses * units**3, "millimetres or centimetres"),
        (poses * units**2, "millimetres or centimetres"),
        (poses / units**3, "Give metres"),
        (np.linalg.inv(poses), "world-to-camera. Invert"),
        (poses @ np.diag([1, -1, -1, 1]), "OpenGL"),
        (poses[::-1], "reverse order"),
        (np.random.default_rng(0).permutation(poses), "do not explain"),
    ):
        np.savetxt(walk / "poses.txt", faulty.reshape(-1, 16))
        with pytest.raises(FibiError, match=f"poses.txt: .*{words}"):
            next(FrameReader(motion=Motion.REQUIRED).read(walk))


def test_a_photo_keeps_its_pose_and_time_when_it_is_given_alone(walk):
    (frame,) = FrameReader(motion=Motion.OPTIONAL).read(walk / "rgb/10.png")
    assert (frame.stamp, frame.in_sequence) == (pytest.approx(1.8), True)
    assert frame.pose.position == pytest.approx(filmed()[1][9][1].position)
    (walk / "K.txt").unlink()
    assert not any(each.in_sequence for each in FrameReader(motion=Motion.OPTIONAL).read(walk))


def test_a_matrix_for_another_size_is_refused_and_a_broken_photo_is_skipped(walk):
    (walk / "rgb/4.png").write_bytes(b"")
    assert [step.source.stem for step in FrameReader(motion=Motion.REQUIRED).read(walk)][2:4] == [
        "3",
        "5",
    ]
    np.savetxt(walk / "K.txt", np.loadtxt(walk / "K.txt") * [[2], [2], [1]])
    with pytest.raises(FibiError, match=r"K\.txt: .* but these are 160 by 120"):
        next(FrameReader(motion=Motion.REQUIRED).read(walk))


@pytest.mark.parametrize("optics", LENSES.values(), ids=LENSES)
def test_a_wall_is_at_its_true_depth_all_over_a_wide_frame(optics):
    paper = cv2.resize(
        np.random.default_rng(2).integers(30, 225, (90, 120, 3), np.uint8), (720, 540)
    )
    finder, source = DepthFinder("depth"), Optics.ideal(720, 540, 2 * np.arctan(360 / 133))
    finder.optics = optics
    for step in range(5):
        image = through(optics, np.roll(paper, -3 * step, axis=1), source)
        pose = Pose(np.array([3 * step * 2.0 / 133, 0, 0]), np.eye(3))
        metres = finder.find_in_frame(step / 5, image, pose)
    assert np.isfinite(metres).mean() > 0.7
    assert np.mean(abs(metres[np.isfinite(metres)] - 2.0) < 0.3) > 0.95


def test_the_photometric_loss_prefers_the_true_depth():
    torch = pytest.importorskip("torch", reason="needs PyTorch: ./fibi install train")
    from fibi_learning.tasks.depth.photometric import photometric_loss

    optics, frames = filmed()
    chosen, matrix = [frames[n] for n in (9, 7, 5)], np.reshape(optics.matrix, (3, 3))
    views = [View.of(0.0, image, pose) for image, pose, _ in chosen]
    greys = np.stack([cv2.cvtColor(image, cv2.COLOR_BGR2GRAY) for image, _, _ in chosen])
    parts = greys, [projection(views[0], other, matrix) for other in views[1:]]
    parts = np.log(cv2.resize(chosen[0][2], (40, 30)))[None], *parts
    true, *rest = (torch.tensor(np.array(each, np.float32))[None] for each in parts)
    nearer, right, further = (photometric_loss(true + shift, *rest) for shift in (-0.4, 0, 0.4))
    assert right < min(nearer, further)


def test_the_other_maps_outvote_one_that_is_wrong():
    optics, frames = filmed()
    truths_m = [cv2.resize(depth_m, (40, 30)) for *_, depth_m in frames]
    maps = [DepthMap(each, np.full_like(each, 0.1), True) for each in truths_m]
    maps[5] = maps[5]._replace(guess_m=2 * truths_m[5])
    views = [View.of(0.0, image, pose) for image, pose, _ in frames]
    agreed = list(consensus_depths_m(views, maps, camera_matrix(resized(optics, (30, 40)))))
    assert np.quantile(abs(agreed[5] / truths_m[5] - 1), 0.9) < 0.05


def test_posed_video_with_no_depth_makes_a_model_better(walk, tmp_path, monkeypatch):
    pytest.importorskip("torch", reason="needs PyTorch: ./fibi install train")
    from fibi_learning.tasks.depth.examples import DepthDataset
    from fibi_learning.training.recipe import Recipe
    from fibi_learning.training.run import train

    video = shutil.copytree(walk, tmp_path / "video", ignore=shutil.ignore_patterns("depth"))
    # A clock that ticks by the step makes the run the same on any machine.
    monkeypatch.setattr("fibi_learning.training.run.monotonic", itertools.count().__next__)
    recipe = Recipe((str(video),), "depth", (str(walk),), start="depth", minutes=0.5, batch=4)
    record = train(DepthDataset, recipe, tmp_path / "model", lambda _: None)
    assert record["after"]["error"] < 0.98 * record["before"]["error"]
    assert record["after"]["answered"] > 0.9 * record["before"]["answered"]


def test_the_graph_flies_by_depth_and_publishes_a_standard_image(start, outsider):
    from diagnostic_msgs.msg import DiagnosticArray
    from sensor_msgs.msg import CameraInfo, CompressedImage, Image

    images = outsider.listen(Image, "depth/image")
    optics = outsider.listen(CameraInfo, "depth/camera_info")
    health = outsider.listen(DiagnosticArray, "diagnostics")
    outsider.listen(CompressedImage, "saliency/compressed")
    start(*FIBI, "sim", "--seed=803", "--model=depth", "--camera-only", "--port=0")
    image = images.next(lambda each: np.isfinite(np.frombuffer(each.data, np.float32)).mean() > 0.5)
    assert (image.encoding, image.step, image.width) == (
        "32FC1",
        4 * image.width,
        optics.next().width,
    )
    assert 0.5 < np.nanmedian(np.frombuffer(image.data, np.float32)) < 8
    assert not any("depth model" in each.status[0].message for each in health)
