"""`fibi report`: its events, and its page as a browser shows it."""

import contextlib
import json
import math
import re
from xml.etree import ElementTree

import numpy as np
import pytest
from support.bags import RECORDING, approach, jpeg_image, sonar, write_bag
from support.programs import fibi

from fibi_cockpit.report.events import events
from fibi_cockpit.report.flight_log import FlightLog
from fibi_cockpit.report.incidents import Incidents
from fibi_cockpit.report.page import page
from fibi_core.bags.reader import Bag
from fibi_core.bags.writer import BagWriter
from fibi_core.media.images import encode_jpeg
from fibi_core.places import MapFix, Progress
from fibi_core.reporting.charts import chart
from fibi_core.reporting.omissions import take_notes
from fibi_core.signals import (
    Activity,
    Bump,
    Command,
    Contact,
    FlightScore,
    FlightState,
    Frame,
    Health,
    Mode,
    Prediction,
    Setpoint,
    State,
)

pytest.importorskip("rclpy", reason="needs ROS 2, which PyPI has only for Linux x86-64")

from support.logged import coast_into_wall, write_log

from fibi_core.messages import topics

JPEG = encode_jpeg(np.full((120, 160, 3), 128, np.uint8))
EXPLORING = FlightState(Mode.EXPLORE, "pilot")
BRAKING = EXPLORING._replace(failsafe="front_brake", reason="It hears something ahead.")
STOPPED = FlightState(Mode.IDLE, "nobody", "estop", "The emergency stop is on.")


def reported(path):
    """Return a bag's events, and the markup of its page."""
    with Bag(path) as bag:
        log = FlightLog(bag, {})
        happened = events(log, incidents := Incidents(log))
        return happened, page(log, incidents, happened)


def of_kind(kind, happened):
    return [event for event in happened if event.kind == kind]


def statuses(*states):
    return [(float(second), topics.FLIGHT_STATE, state) for second, state in enumerate(states)]


def test_each_arrival_failure_and_loss_is_one_event(tmp_path):
    stages = 3 * ["searching"] + 3 * ["going"] + 3 * ["arrived"]
    legs = [
        *((stage, "<b>") for stage in stages),
        *3 * [("going", "home")],
        *3 * [("failed", "home")],
    ]
    entries = [(float(s), topics.PROGRESS, Progress(s, *leg)) for s, leg in enumerate(legs)]
    entries += [(s + 0.5, topics.MAP_FIX, MapFix(s, lost=s < 2)) for s in range(15)]
    entries.append((12.01, topics.PILOT_ACTIVITY, Activity("Could not reach home. It is shut in.")))
    happened, markup = reported(write_log(tmp_path / "bag", entries))
    assert [(round(event.time_s, 1), event.kind, event.text) for event in happened] == [
        (0.0, "search", "Searching for the <b>."),
        (0.5, "lost", "Lost: the blimp has not yet found its position on the saved map."),
        (2.5, "found", "The blimp has found its position on the saved map."),
        (6.0, "arrival", "Arrived at the <b>."),
        (12.0, "gave_up", "Gave up on the way home. It is shut in."),
    ]
    assert "Arrived at the &lt;b&gt;." in markup


def eventful_flight(folder):
    """A slide to the left into a wall, 300 brakes, and then an emergency stop."""
    entries, _ = coast_into_wall(90)
    for time_s in np.arange(0.1, 3.0, 0.1).tolist():
        seen = Prediction(
            time_s - 0.1, (-0.2, 0.0, 0.2), (0.1, 0.2, 0.3), (3.0, 2.5, 1.5), (2, 1.75, 1)
        )
        entries += [
            (time_s, topics.CAMERA, Frame(time_s - 0.1, JPEG)),
            (time_s, topics.COLLISION, seen),
            (time_s, topics.PILOT, Command(0.25, 0.0, -0.4, stamp=time_s)),
            (time_s, topics.PILOT_ACTIVITY, Activity("<img src=x>")),
            (time_s, topics.SETPOINT, Setpoint(True, 0.2, -0.4, 1.2, stamp=time_s)),
        ]
    return write_log(
        folder, entries + statuses(*[EXPLORING] * 3, *[BRAKING, EXPLORING] * 300, STOPPED)
    )


@pytest.fixture(scope="module")
def eventful_page(tmp_path_factory):
    folder = tmp_path_factory.mktemp("report")
    (file := folder / "page.html").write_text(reported(eventful_flight(folder / "bag"))[1], "utf-8")
    return file.as_uri()


def test_a_bag_whose_fixes_name_no_frame_still_gives_a_page(tmp_path):
    assert fibi("report", RECORDING.with_name("first_fix"), "--json", cwd=tmp_path).returncode == 0


@pytest.mark.parametrize("name", ["explore", "first_release"])
def test_a_stored_bag_gives_a_page_with_every_part_and_its_events(name, tmp_path):
    done = fibi("report", RECORDING.with_name(name), "--json", cwd=tmp_path)
    result = json.loads(done.stdout)
    assert {tuple(event) for event in result["events"]} == {("time_s", "kind", "text")}
    assert next(e["text"] for e in result["events"] if e["kind"] == "mode") == "Mode explore."
    text = (tmp_path / result["page"]).read_text("utf-8")
    for words in ("true path", "commanded", "Height", "Clearance", "arrival to its thrust"):
        assert words in text
    assert "<td>/imu/data_raw</td><td>100</td><td>20." in text
    assert "This bag does not contain the walls." in text


def test_a_strangers_flight_has_near_misses_and_no_made_up_figures(real_data):
    happened, text = reported(real_data / "flights/A5")
    assert {event.kind for event in happened} == {"near_miss"}
    assert "data:image/jpeg" in text
    assert "Bumps detected" not in text
    assert "this bag has no topic that records them" in text
    assert "Exposure to" not in text


@pytest.mark.parametrize("old", [False, True], ids=["new", "old"])
@pytest.mark.parametrize(
    ("bearing_deg", "side"),
    [(0, "front"), (45, "front left"), (90, "left"), (180, "rear"), (-135, "rear right")],
)
def test_a_contact_has_its_time_side_and_sideways_speed(tmp_path, bearing_deg, side, old):
    entries, contact_s = coast_into_wall(bearing_deg, old=old)
    happened, text = reported(write_log(tmp_path / "bag", entries))
    (contact,) = of_kind("contact", happened)
    assert contact.time_s == pytest.approx(contact_s, abs=0.08 if old else 1e-3)
    assert contact.text.startswith(f"Contact on the {side}, ")
    speed, way = re.search(r"([\d.]+) m/s sideways(?: to the (\w+))?", contact.text).groups()
    left_mps = float(speed) * (-1 if way == "right" else 1)
    assert left_mps == pytest.approx(0.27 * math.sin(math.radians(bearing_deg)), abs=0.02)
    assert ("data:image/png" in text) != old


def test_odometry_is_drawn_in_the_frame_of_the_truth(tmp_path):
    text = reported(write_log(tmp_path / "bag", coast_into_wall(60, old=True)[0]))[1]
    drawing = re.search(r'aria-label="Path".*?>(<svg.*?)</div>', text)[1]
    _, odometry, truth = (
        np.array(re.findall(r"[\d.]+", path.get("d")), float)
        for path in ElementTree.fromstring(drawing).iter("path")
    )
    assert np.ptp(truth[3::2]) > 100
    assert odometry == pytest.approx(truth, abs=1)


def test_a_bag_that_starts_in_mid_flight_counts_only_its_own_contacts(tmp_path):
    scores = [
        (i / 2, topics.SCORE, FlightScore(contacts=n)) for i, n in enumerate((7, 7, 8, 8, 10))
    ]
    contacts = of_kind("contact", reported(write_log(tmp_path / "bag", scores))[0])
    assert [event.time_s for event in contacts] == [1.0, 2.0, 2.0]
    assert contacts[0].text == "Contact, on an unknown side."


def test_a_bump_is_placed_by_the_heading_and_a_ceiling_is_the_top(tmp_path):
    facing_y = State(1.0, (0.0, 0.0, 1.0), 0.0, 0.0, math.pi / 2, (0.0, -0.2, 0.0), (0.0, 0.0, 0.0))
    entries = [
        (0.0, topics.CONTACT, Contact(0.0, (0.1, 0.0, -1.0))),
        (1.0, topics.ODOM, facing_y),
        (1.5, topics.BUMP, Bump(1.5, -0.1, 0.0)),
    ]
    ceiling, bump = reported(write_log(tmp_path / "bag", entries))[0]
    assert ceiling.text == "Contact on the top."
    assert bump.text.startswith(
        "Bump detected on the right, at an estimated 0.00 m/s and 0.20 m/s sideways"
    )


def test_every_failsafe_mode_and_failure_is_an_event_and_a_landing_is_told_once(tmp_path):
    landed = FlightState(Mode.IDLE, "nobody", notice="Landed.")
    low = FlightState(Mode.LAND, "supervisor", "battery_low", "The battery is low.")
    entries = statuses(EXPLORING, low, low, landed, landed._replace(notice="Ignored."), landed)
    entries.append((0.5, topics.NODE_FAILURE, Health("/pilot", "The pilot node failed.", {})))
    assert [event[:3] for event in reported(write_log(tmp_path / "bag", entries))[0]] == [
        (0.0, "mode", "Mode explore."),
        (0.5, "node_failure", "The pilot node failed."),
        (1.0, "failsafe", "battery_low, for 2.0 s: The battery is low."),
        (1.0, "mode", "Mode land, after explore. The failsafe battery_low was active."),
        (3.0, "mode", "Mode idle, after land."),
        (3.0, "notice", "Landed."),
        (4.0, "notice", "Ignored."),
    ]


@pytest.mark.parametrize(
    ("age_s", "words"),
    [
        (0.1, "arrival</td><td>100.0<"),
        (-0.023, "stamped up to 23 ms after"),
        (-3.0, "have been corrected"),
    ],
)
def test_a_latency_is_never_negative(tmp_path, age_s, words):
    frames = [(i / 10, topics.CAMERA, Frame(i / 10 - age_s, JPEG)) for i in range(20)]
    text = reported(write_log(tmp_path / "bag", frames))[1]
    assert words in text
    assert "<td>-" not in text


def test_a_broken_frame_and_values_that_are_not_finite_cost_nothing_else(tmp_path):
    lost = State(0.5, (math.nan,) * 3, 0.0, 0.0, math.nan, (math.inf,) * 3, (0.0, 0.0, 0.0))
    entries = [
        (0.0, topics.CAMERA, Frame(0.0, JPEG)),
        (0.5, topics.ODOM, lost),
        (0.9, topics.CAMERA, Frame(0.9, JPEG[:20])),
        (1.0, topics.BUMP, Bump(1.0, math.nan, 0.0)),
    ]
    take_notes()
    happened, text = reported(write_log(tmp_path / "bag", entries))
    assert [event.text for event in happened] == ["Bump detected, on an unknown side."]
    assert text.count("data:image/jpeg") == 1
    assert "frames that cannot be read: 1" in take_notes()[-1]


def test_a_damaged_message_is_left_out_and_counted(tmp_path):
    with Bag(RECORDING) as bag, contextlib.closing(BagWriter(tmp_path)) as copy:
        bag.copy_to(copy)
        for topic in ("/odom", "/flight_state", "/sim/score", "/camera/image_raw/compressed"):
            _, time_ns, data = list(bag.raw([topic]))[-1]
            copy.write(topic, time_ns, bytes(data[:14]))
    take_notes()
    happened, text = reported(tmp_path)
    assert happened == reported(RECORDING)[0]
    assert "nan" not in re.findall(r"<td>(\w+)", text)
    assert "messages that are damaged: 4" in take_notes()[-1]


def test_a_long_chart_stays_small_and_keeps_its_spike():
    values = np.zeros(500_000)
    values[123_456], values[200_000:250_000] = 9.0, np.inf
    drawing = chart("x", {"y": (np.arange(len(values)), values)}, height=200)
    assert len(drawing) < 40_000
    *_, curve = ElementTree.fromstring(drawing).findall(".//{*}path")
    assert len(set(re.findall(r" ([\d.]+)", curve.get("d")))) == 2


def test_the_page_shows_a_near_miss_and_keeps_names_as_text(browser, tmp_path):
    frames, ranges = approach()
    camera = [jpeg_image(*frame) for frame in frames]
    held = {"/<script>x</script>": camera, "/range": [*ranges[:30], sonar(101.91, 0.3)]}
    tab = browser.new_page()
    tab.set_content(reported(write_bag(tmp_path / "<b>&", held))[1])
    assert tab.inner_text("h1") == "<b>&"
    assert tab.inner_text("section h3") == "2.0 s: front range 0.30 m"
    assert tab.eval_on_selector_all("img", "all => all.map(img => img.naturalWidth)") == [64] * 5
    assert not tab.locator("script, b").count()


def test_the_page_shows_the_stop_and_explains_the_contact(browser, eventful_page):
    tab = browser.new_page()
    tab.goto(eventful_page)
    assert tab.get_by_text("estop, until the end: The emergency stop is on.").is_visible()
    assert tab.locator("tr", has_text="Emergency stops").inner_text().endswith("at 603.0 s")
    brakes = tab.get_by_text("front_brake, for 1.0 s")
    assert (brakes.count(), brakes.last.is_visible()) == (300, False)
    tab.get_by_text("Failsafe front_brake (300 times)").click()
    assert brakes.last.is_visible()
    assert tab.locator(".chart", has_text="Mode").first.inner_text().split() == [
        *("Mode", "explore", "idle"),
        *map(str, range(0, 601, 100)),
        "seconds",
    ]

    tab.locator(".touch").click()
    card = tab.locator(":target")
    for words in (
        "contact on the left",
        "outside the camera's view. The blimp was sliding sideways",
        "m/s sideways to the left",
        "2.50 m ahead (cautious bound 1.75 m), with a 20% chance of a touch within 1 m",
        "1 m; 1.50 m at 11° left",
        "0.25 m/s forward, turning 0.40 rad/s right (<img src=x>)",
        "0.20 m/s forward, turning 0.40 rad/s right",
    ):
        assert words in card.inner_text()
    offsets_s = [float(each.split()[0]) for each in card.locator("figcaption").all_inner_texts()]
    assert sum(offset_s <= 0 for offset_s in offsets_s) >= 3


@pytest.mark.parametrize(("width", "scheme"), [(360, "dark"), (390, "light"), (1280, "dark")])
def test_the_page_fits_its_screen_and_can_be_read(browser, eventful_page, width, scheme):
    screen = {"width": width, "height": 700}
    tab = browser.new_page(viewport=screen, is_mobile=width < 500, color_scheme=scheme)
    tab.goto(eventful_page)
    assert tab.evaluate("document.documentElement.scrollWidth") == width
    boxes = tab.eval_on_selector_all("svg text", "all => all.map(e => e.getBoundingClientRect())")
    assert len(boxes) > 50
    assert all(box["height"] > 11 and box["left"] >= 0 and box["right"] <= width for box in boxes)
    paper = tab.evaluate("getComputedStyle(document.body).backgroundColor")
    assert (paper == "rgb(255, 255, 255)") == (scheme == "light")
