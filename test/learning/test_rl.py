import cmath
import itertools
import json

import numpy as np
import pytest
from support.programs import ROOT, refusal, result_of

pytest.importorskip("gymnasium", reason="needs Gymnasium: ./fibi install train")

import gymnasium
import torch
from gymnasium.utils.env_checker import check_env
from stable_baselines3 import DDPG, PPO
from stable_baselines3.common.env_util import make_vec_env

from fibi_learning.rl import ENVIRONMENT
from fibi_learning.rl.imitation import action_of, imitate
from fibi_learning.rl.reward import Reward


@pytest.mark.parametrize("observes", ["clearances", "map", "pixels", "depth"])
def test_the_environment_passes_the_checker(observes):
    environment = gymnasium.make(ENVIRONMENT, observes=observes, render_mode="rgb_array")
    check_env(environment.unwrapped)
    environment.reset(seed=1)
    for _ in range(25):
        observation, *_, info = environment.step(np.float32([1, 0]))
    assert observation in environment.observation_space
    assert info["distance_m"] > 0.3


@pytest.mark.parametrize("radius_m", [0.0, 0.3, 1.0, 2.0])
def test_circling_pays_nothing_after_the_first_lap(radius_m):
    hall = np.mgrid[-6:6:0.1, -6:6:0.1].reshape(2, -1).T
    circling, onward = Reward(hall, radius_m, 0.0), Reward(hall, -5.0, 0.0)
    lap_s, paid = max(2 * np.pi * radius_m / 0.25, 1.0), []
    for time_s in np.linspace(0, 3 * lap_s, 750):
        place = cmath.rect(radius_m, 2 * np.pi * time_s / lap_s)
        paid.append(circling(time_s, place.real, place.imag, 0.0, 1.0, 0))
    for_2_m = sum(onward(t, 0.25 * t - 5, 0.0, 0.0, 1.0, 0) for t in np.arange(0, 8, 0.2))
    assert abs(sum(paid[250:])) < 0.25 * for_2_m


@pytest.mark.parametrize(
    ("slide_mps", "gap_m", "contacts", "expected"),
    [(0, 1, 0, 0), (0, 1, 1, -40), (0, 0, 0, -1.5), (0.5, 1, 0, -0.75)],
)
def test_each_penalty_is_as_the_manual_says(slide_mps, gap_m, contacts, expected):
    reward = Reward(np.mgrid[-3:3:0.1, -3:3:0.1].reshape(2, -1).T, 0.0, 0.0)
    assert reward(0.2, 0.0, 0.0, slide_mps, gap_m, contacts) == pytest.approx(expected)


@pytest.mark.parametrize(("algorithm", "options"), [(PPO, {}), (DDPG, {"buffer_size": 1})])
def test_the_action_that_is_exported_is_the_policys_likeliest(algorithm, options):
    environment = gymnasium.make(ENVIRONMENT)
    policy = algorithm("MultiInputPolicy", environment, seed=0, **options).policy
    seen = environment.reset(seed=0)[0]
    ours = action_of(policy, {name: torch.from_numpy(each[None]) for name, each in seen.items()})
    assert ours[0].tolist() == pytest.approx(policy.predict(seen, deterministic=True)[0], abs=1e-6)


@pytest.mark.parametrize(
    ("algorithm", "observes", "share"),
    [("a2c", "map", 0.5), ("ddpg", "clearances", 0), ("ppo", "pixels", 0)],
)
def test_each_algorithm_writes_a_pilot_that_flies(tmp_path, all_cores, algorithm, observes, share):
    options = "--algorithm", algorithm, "--observe", observes, "--imitate", share, "--minutes", 0.03
    pilot = tmp_path / "pilot"
    assert result_of("rl", *options, "--out", pilot)["steps"] > 0
    assert "<svg" in (pilot / "curves.svg").read_text()
    flight = "eval", "--seeds=800", "--minutes=0.1", "--model=tiny", "--pilot", pilot
    assert result_of(*flight)["distance_m"] > 0
    (pilot / "pilot.json").write_text(json.dumps({"format_version": 2, "observes": observes}))
    assert "a newer Fibi" in refusal(*flight)


def test_imitation_brings_a_policy_near_to_the_planner():
    environments = make_vec_env(lambda: gymnasium.make(ENVIRONMENT, observes="map"), 4, seed=0)
    policy, steps = PPO("MultiInputPolicy", environments, seed=0).policy, itertools.count()
    examples = []
    for home in range(801, 805):
        unseen = gymnasium.make(ENVIRONMENT, observes="map", homes=[home]).unwrapped
        unseen.use_expert(True)
        examples += [(unseen.reset(seed=0)[0], unseen.expert_action)]
        for _ in range(300):
            examples += [(unseen.step(np.float32(unseen.expert_action))[0], unseen.expert_action)]
        assert unseen.flight.simulator.score.distance_m > 8

    def error():
        return np.mean(
            [abs(policy.predict(seen, deterministic=True)[0] - to) for seen, to in examples]
        )

    before = error()
    imitate(policy, environments, lambda _: next(steps) / 3000)
    assert error() < 0.65 * before


def test_ddpg_does_not_imitate(tmp_path):
    options = "--algorithm=ddpg", "--imitate=0.5", "--out", tmp_path / "pilot"
    assert "untrained critic" in refusal("rl", *options)


def test_the_shipped_pilot_and_the_first_one_stored_beat_flying_blind():
    command = "eval", "--seeds=800-802", "--minutes=1", "--camera-only", "--model=tiny", "--pilot"
    blind = result_of(*command, "straight")
    for pilot in ("learned", ROOT / "test/recordings/first_pilot"):
        learned = result_of(*command, pilot)
        assert learned["contacts"] < blind["contacts"] / 2, pilot
        assert learned["mean_speed_mps"] > 0.12, pilot
