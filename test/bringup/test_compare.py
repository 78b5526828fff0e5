"""`fibi eval` with `--against` and `--record`."""

import json

import pytest
from support.flights import flight_in, fly, hall_with
from support.programs import result_of

from fibi_bringup.cli import make_parser
from fibi_bringup.terminal.scores import in_words
from fibi_core.errors import FibiError
from fibi_core.signals import Command
from fibi_sim.evaluation import follow_and_approach, tasks
from fibi_sim.evaluation.scored_flight import ScoredFlight, fly_task
from fibi_sim.evaluation.scored_flight import result_of as summary_of

SHORT = "--model=tiny", "--minutes=0.04"


@pytest.fixture
def evaluate(capsys):
    """Runs the command in this process, which saves starting Python each time."""

    def run(*words):
        options = make_parser().parse_args(["eval", *map(str, words)])
        options.run(options)
        return capsys.readouterr().out

    return run


def test_a_big_blimp_is_compared_on_the_same_seed_and_its_small_reach_is_shown(evaluate, tmp_path):
    (big := tmp_path / "big.yaml").write_text(
        "/**:\n  ros__parameters:\n    body: {diameter_m: 1.6}"
    )
    words = evaluate(*SHORT, "--seeds=800", "--against", big)
    assert "the 121 cells that this blimp can reach, out of 121" in words
    assert "not the standard flight: body.diameter_m is 1.6 (usually 0.77)" in words
    (row,) = (line.split() for line in words.splitlines() if line.startswith("reachable_share"))
    assert float(row[1]) == 1 > 0.5 > float(row[3])


def test_a_model_against_itself_flies_the_same_and_each_figure_has_an_interval(evaluate):
    result = json.loads(evaluate(*SHORT, "--seeds=800-801", "--against=tiny", "--json"))
    other = result["against"]
    assert result["flights"] == other["flights"]
    assert (other["figure"], other["p_value"], other["significant"]) == ("m_per_contact", 1, False)
    assert result["intervals"].keys() == tasks.EXPLORE.figures.keys()
    low, high = result["intervals"]["distance_m"]
    assert low < result["distance_m"] < high


@pytest.mark.parametrize(
    ("seeds", "significant", "words"),
    [
        (5, False, "6 seeds or more"),
        (6, False, "may be due to chance (p"),
        (6, True, "is statistically significant"),
    ],
)
def test_the_verdict_is_in_words(seeds, significant, words):
    def result(successes):
        rows = [{"success": n < successes, "time_s": 20.0 + n, "contacts": 0} for n in range(seeds)]
        summary = summary_of(follow_and_approach.APPROACH, [{**row, "causes": []} for row in rows])
        return {"conditions": "standard", "pilot_failures": 0, **summary}

    gap = {"difference": 1.0, "p_value": 0.03, "significant": significant}
    other = {
        "name": "old",
        **result(0),
        "figure": "success",
        **gap,
        "differences": {"success": gap},
    }
    verdict = in_words({**result(seeds), "against": other}).splitlines()[-1]
    assert verdict.startswith("success is 1 higher than with old.")
    assert words in verdict


def test_what_cannot_be_compared_or_recorded_is_refused_before_any_flight(evaluate, tmp_path):
    (tmp_path / "old").touch()
    for words, cause in {
        ("--against=nobody",): "is not a pilot or a model",
        ("--against=absent.py:Mine",): "no such pilot file",
        ("--against=people",): "Give --task follow",
        ("--against=flot", "--task=control"): "Give --task explore",
        ("--record", tmp_path): "Give another --record",
    }.items():
        with pytest.raises(FibiError, match=cause):
            evaluate(*words)


@pytest.mark.usefixtures("domain")
def test_each_contact_gets_a_bag_that_the_report_explains(tmp_path):
    from fibi_sim.evaluation.recorded_flight import RecordedFlight

    def recorded(overrides, world):
        return RecordedFlight(tmp_path, overrides, world)

    flight = flight_in(
        hall_with((1.0, 0, 0.1, 8.0, 2.5)), shared={"fitted.front_sonar": False}, kind=recorded
    )
    while flight.simulator.score.contacts < 2:
        assert flight.time_s < 60
        fly(flight, 0.1, Command(0.25))
    flight.close()  # The second contact has only just happened.
    assert len(flight.notes["bags"]) == 2
    for number, bag in enumerate(flight.notes["bags"]):
        events = result_of("report", bag, "--out", tmp_path / f"{number}.html")["events"]
        (contact,) = (event["text"] for event in events if event["kind"] == "contact")
        assert "on the front" in contact
        assert "commanded to fly that way" in contact


@pytest.mark.usefixtures("domain")
def test_recording_does_not_change_a_flight(evaluate, tmp_path):
    result = json.loads(evaluate(*SHORT, "--seeds=800", "--record", tmp_path / "bags", "--json"))
    overrides = {"predictor": {"model": "tiny"}}
    (plain,) = fly_task(tasks.EXPLORE, overrides, [800], 0.04, lambda _: None, ScoredFlight)
    assert (result["distance_m"], result["flights"][0]["bags"]) == (plain["distance_m"], [])
    assert plain["distance_m"] > 0
