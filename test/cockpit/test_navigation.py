"""When a change to the map counts as done, and what the cockpit says of the blimp's whereabouts."""

import math

import pytest

from fibi_cockpit.navigator import Navigator
from fibi_cockpit.telemetry import Telemetry
from fibi_core.errors import FibiError
from fibi_core.messages import place_edits
from fibi_core.places import MapFix, Place, Progress
from fibi_core.signals import Mode, State

KITCHEN = Place("kitchen", 10.0, 1.0, 0.0)
FIX = MapFix(1.0, 10.0, 0.0, math.pi / 2, places=(Place("home", 0.0, 0.0, 0.0), KITCHEN))


def at(x_m, stamp=1.0):
    return State(stamp, (x_m, 0.0, 1.2), 0.0, 0.0, 0.0, (0.0, 0.0, 0.0), (0.0, 0.0, 0.0))


def test_a_name_that_moves_is_confirmed_only_at_its_new_spot():
    edit = place_edits.naming("The Kitchen", FIX, 4 + 0j, Mode.HOLD)
    assert not edit.shows_in(FIX._replace(stamp=2.0, places=(KITCHEN._replace(x_m=10.2),)))
    assert edit.shows_in(FIX._replace(places=(KITCHEN._replace(y_m=4.1),)))


@pytest.mark.parametrize(
    ("edit", "cause"),
    [
        (lambda: place_edits.naming("Home", FIX, 0j, Mode.HOLD), "where this flight began"),
        (lambda: place_edits.forgetting("home", FIX), "where this flight began"),
        (lambda: place_edits.forgetting("attic", FIX), "The places are: home, kitchen"),
        (lambda: place_edits.naming("hall", FIX, 0j, Mode.IDLE), "only in flight"),
        (lambda: place_edits.naming("a, b", FIX, 0j, Mode.HOLD), "no comma"),
    ],
)
def test_an_edit_that_cannot_work_is_refused_at_once(edit, cause):
    with pytest.raises(FibiError, match=cause):
        edit()


def test_it_says_where_it_is_by_the_nearest_place_that_has_a_position():
    telemetry = Telemetry()
    navigator = Navigator(None, telemetry, None)

    def said(fix, x_m):
        telemetry.update("fix", fix)
        telemetry.update("state", at(x_m))
        return navigator.whereabouts()

    assert said(FIX, 1.5) == "I am at the kitchen."
    assert said(FIX, 4.0) == "I am about 3.0 metres from the kitchen."
    lost = FIX._replace(lost=True, places=(KITCHEN._replace(x_m=math.nan), FIX.places[0]))
    assert said(lost, 0.0).endswith("on my saved map. I am about 10.0 metres from home.")


def test_each_ending_counts_once_and_never_for_a_later_journey():
    telemetry = Telemetry()
    for stamp, stage in enumerate(["going", "arrived", "arrived", "arrived"]):
        telemetry.on_progress(Progress(stamp, stage, "kitchen"))
    telemetry.update("state", at(0.0, stamp=5.0))
    telemetry.expect_journey()
    for stamp in (4.0, 6.0, 7.0):
        telemetry.on_progress(Progress(stamp, "arrived", "kitchen"))
    assert [ending.stamp for ending in telemetry.endings] == [1, 6.0]
