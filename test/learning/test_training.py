"""Whole training runs."""

import json
import resource
import shutil

import cv2
import numpy as np
import pytest
from support.programs import fibi, refusal, result_of

pytest.importorskip("torch", reason="needs PyTorch: ./fibi install train")

from fibi_core.media.labelled_set import read_rows
from fibi_learning.tasks.collision.examples import CollisionDataset
from fibi_learning.training.recipe import Recipe
from fibi_learning.training.run import train
from fibi_perception.collision.predictor import Predictor


def test_a_round_of_crashes_gives_a_model_and_a_report(tmp_path, all_cores):
    small = "--rounds", 1, "--flights", 2, "--minutes", 0.02, "--profile", "zero-w"
    last = result_of("crash", *small, "--out", tmp_path / "out")
    first, second = json.loads((tmp_path / "out/rounds.json").read_text())
    assert second == last
    assert first["m_per_contact"] < 10 < last["crashes"] < last["frames"]
    assert Predictor(str(tmp_path / "out/round_1")).manifest == Recipe().manifest
    assert "already exists" in refusal("crash", "--out", tmp_path / "out")


def test_a_stopped_run_resumes_and_its_int8_model_has_learned(tmp_path, rgbd, monkeypatch):
    # A clock that ticks by the step makes the run the same on any machine.
    ticks = iter(range(10_000))
    monkeypatch.setattr("fibi_learning.training.run.monotonic", lambda: next(ticks))
    recipe = Recipe(
        (str(rgbd),), minutes=1.5, width=32, height=32, batch=8, start="scratch", hold_out=False
    )

    def interrupt(text):
        if "training  80%" in text:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        train(CollisionDataset, recipe, tmp_path / "out", interrupt)
    said = []
    train(CollisionDataset, recipe, tmp_path / "out", said.append)
    assert "training  68%" in said[1]
    predictor = Predictor(str(tmp_path / "out"))
    clearance_m = predictor.predict(0.0, cv2.imread(str(rgbd / "rgb/0.png"))).clearance_m
    assert clearance_m[-1] < 1.7 < 2.0 < clearance_m[0]


def test_the_command_writes_a_model_that_flies_and_never_overwrites_it(tmp_path, rgbd):
    out = tmp_path / "my model"
    small = "--minutes", 0.01, "--sim-views", 20, "--heads", 5, "--width", 32, "--height", 32
    command = "train", "sim", "wild", rgbd, *small, "--network", "tiny", "--out", out
    assert result_of(*command)["frames"] == {str(rgbd): 4, "sim": 20, "wild": 10}
    assert result_of("eval", "--seeds", 800, "--minutes", 0.1, "--model", out)["distance_m"] > 0
    assert "already holds a model" in refusal(*command)


def test_collect_label_audit_train_and_fly(tmp_path, domain):
    bags, labels, model = tmp_path / "bags", tmp_path / "labels", tmp_path / "model"
    for seed in (802, 804):
        assert (
            fibi(
                "collect", "--sim", "--seed", seed, "--duration", 8, "--out", bags / "walk"
            ).returncode
            == 0
        )
    count = result_of("label", bags, "--out", labels)["labelled"]
    assert count > 30

    header, *rows = (labels / "labels.csv").read_text().splitlines()
    planted = max(rows, key=lambda row: float(row.split(",")[2]))
    rows[rows.index(planted)] = planted.rpartition(",")[0] + ",0.1"
    (labels / "labels.csv").write_text("\n".join([header, *rows]))
    assert fibi("audit", labels, "--minutes", 0.02).returncode == 0
    assert "No. 1: labelled 0.10 m" in (labels / "audit.html").read_text()
    assert fibi("audit", labels, "--drop", 1).returncode == 0
    assert {row.split(",")[0] for row in rows} - {row.image for row in read_rows(labels)} == {
        planted.split(",")[0]
    }

    record = result_of("train", labels, "--minutes", 0.05, "--keep-worse", "--out", model)
    assert record["validated_on"][str(labels)].startswith("recordings 00")
    assert record["frames"][str(labels)] == count - 1
    assert max(record["before"]["error"], record["after"]["error"]) < 0.7
    assert "validation" in (model / "curves.svg").read_text()
    assert result_of("sim", "--model", model, "--duration", 4)["latency_ms_p50"] > 0


def test_a_model_that_checks_worse_is_refused_and_its_checkpoint_kept(tmp_path, rgbd):
    shutil.copytree(rgbd, wrong := tmp_path / "wrong")
    for folder, depth_mm in ((wrong, 100), (rgbd, 1200)):
        for path in (folder / "depth").iterdir():
            cv2.imwrite(str(path), np.full((120, 160), depth_mm, np.uint16))
    out = tmp_path / "model"
    command = "train", wrong, "--validate", rgbd, "--minutes", 0.2, "--out", out
    done = fibi(*command)
    assert (done.returncode, done.stdout) == (2, "")
    assert "worse than resnet18 on 4 held-out frames" in done.stderr
    assert [path.name for path in out.iterdir()] == ["checkpoint.pt"]
    kept = fibi(*command, "--keep-worse").stdout
    assert "worse than resnet18" in kept
    assert "Use it" not in kept
    assert Predictor(str(out)).manifest == Recipe().manifest


def test_a_full_disk_is_named(tmp_path, rgbd):
    def fill_disk():
        resource.setrlimit(resource.RLIMIT_FSIZE, (100_000, 100_000))

    options = "--network=tiny", "--minutes=0.001", "--out", tmp_path / "model"
    done = fibi("train", rgbd, *options, preexec_fn=fill_disk)
    assert done.returncode == 2
    assert "Free some disk space" in done.stderr
    assert not list((tmp_path / "model").iterdir())
