import shutil
import signal

import pytest
from playwright.sync_api import expect, sync_playwright
from support.cockpits import fly_with_cockpit
from support.programs import PATIENCE_S, wait_for

CHROMIUM = next(
    filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None
)
PHONE = {"viewport": {"width": 360, "height": 740}, "is_mobile": True, "has_touch": True}

pytestmark = pytest.mark.skipif(not CHROMIUM, reason="needs Chromium on PATH")
expect.set_options(timeout=1000 * PATIENCE_S)


@pytest.fixture
def sim(start, tmp_path, domain, request):
    options = getattr(request, "param", ())
    return fly_with_cockpit(start, tmp_path, "--mode", "teleop", "--camera-only", *options)


@pytest.fixture
def setpoints(outsider):
    from fibi_msgs.msg import Setpoint

    return outsider.listen(Setpoint, "setpoint")


@pytest.fixture
def open_page(sim):
    """No page may raise an error, or load anything from elsewhere."""
    faults = []
    with sync_playwright() as playwright:
        quiet = ["--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"]
        browser = playwright.chromium.launch(executable_path=CHROMIUM, args=quiet)

        def opened(script="", **options):
            page = browser.new_page(**options)
            page.on("pageerror", lambda error: faults.append(error))
            page.on("request", lambda r: r.url.startswith(sim.url) or faults.append(r.url))
            page.add_init_script(script)
            page.goto(sim.url)
            expect(page.locator("#height")).to_contain_text("m")
            return page

        yield opened
    assert not faults


def is_still(setpoint):
    return setpoint.forward_mps == setpoint.turn_radps == 0


def test_keys_drive_it_and_the_stop_latches(open_page, setpoints, outsider):
    from nav_msgs.msg import Odometry

    page, truth = open_page(), outsider.listen(Odometry, "sim/ground_truth")
    expect(page.locator("#blind")).to_be_hidden()
    expect(page.locator("#map")).to_be_visible()
    page.keyboard.down("ArrowLeft")
    truth.next(lambda odom: odom.twist.twist.angular.z > 0.4)
    page.keyboard.up("ArrowLeft")
    setpoints.next(is_still)

    page.keyboard.down("w")
    setpoints.next(lambda setpoint: setpoint.forward_mps > 0.2)
    page.click("#estop")
    setpoints.next(lambda setpoint: not setpoint.armed)
    expect(page.locator("#reason")).to_contain_text("emergency stop is on")
    page.get_by_role("button", name="explore").click()
    expect(page.locator("#reply")).to_contain_text("Refused")
    page.click("#clear")
    expect(page.locator("#clear")).to_be_hidden()
    page.get_by_role("button", name="teleop").click()
    assert is_still(setpoints.next(lambda setpoint: setpoint.armed))  # The key is still down.

    page.get_by_label("turn.kp").fill("2.5")
    page.keyboard.press("Enter")
    expect(page.locator("#reply")).to_contain_text("turn.kp is now 2.5")


def test_a_lost_link_a_locked_phone_and_a_closed_tab_each_stop_it(open_page, setpoints, sim):
    page = open_page(**PHONE)
    assert page.evaluate("document.documentElement.scrollWidth") == 360
    touch = page.context.new_cdp_session(page)

    def push_the_stick():
        box = page.locator("#stick").bounding_box()
        point = {"x": box["x"] + 10, "y": box["y"] + box["height"] / 2}
        first = len(setpoints)

        def turns():
            touch.send("Input.dispatchTouchEvent", {"type": "touchStart", "touchPoints": [point]})
            page.wait_for_timeout(1000)
            # A link that drops once more as it comes back asks for another press.
            return any(each.turn_radps > 0.4 for each in setpoints[first:]) or lift_the_finger()

        wait_for(turns, "a turn")

    def lift_the_finger():
        touch.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})

    push_the_stick()
    page.evaluate("document.dispatchEvent(new Event('visibilitychange'))")
    setpoints.next(is_still)
    lift_the_finger()

    push_the_stick()
    touch.send("Debugger.enable")
    touch.send("Debugger.pause")  # The socket stays open, and says nothing.
    setpoints.next(is_still)
    touch.send("Debugger.disable")
    lift_the_finger()

    sim.process.send_signal(signal.SIGSTOP)
    expect(page.locator("#link")).to_contain_text("No link")
    sim.process.send_signal(signal.SIGCONT)
    expect(page.locator("#link")).to_contain_text("Linked")

    push_the_stick()
    page.close()
    setpoints.next(is_still)


def test_a_gamepad_drives_only_after_it_has_rested(open_page, setpoints):
    pad = "{ mapping: 'standard', axes: [-1, 0, 0, 0], buttons: [{}, {}] }"
    page = open_page(f"window.pad = {pad}; navigator.getGamepads = () => [null, pad]")
    page.wait_for_timeout(500)
    assert all(map(is_still, setpoints))
    page.evaluate("pad.axes[0] = 0")
    page.wait_for_timeout(500)
    page.evaluate("pad.axes[0] = 1")
    setpoints.next(lambda setpoint: setpoint.turn_radps < -0.4)
    page.evaluate("pad.buttons[1].pressed = true")
    setpoints.next(lambda setpoint: not setpoint.armed)


def test_a_picture_is_taken_named_and_shown_as_text(open_page, sim):
    page, name = open_page(), "../<img src=x onerror=alert(1)> é"
    expect(page.locator("#blind")).to_be_hidden()
    page.click("#take")
    page.locator("#gallery button").click()
    page.get_by_label("The picture's name").fill(name)
    page.keyboard.press("Enter")
    expect(page.locator("#gallery")).to_have_text(name)
    (file,) = sim.photos.parent.rglob("*.jpg")
    assert file.parent == sim.photos
    page.fill("#words", "Show the picture")
    page.keyboard.press("Enter")
    expect(page.locator("#picture img")).to_be_visible()
    expect(page.locator("#picture img")).to_have_js_property("naturalWidth", 160)


@pytest.mark.parametrize("sim", [("--people", 1)], indirect=True)
def test_following_is_shown_and_a_tap_reaches_the_pilot(open_page, outsider):
    from geometry_msgs.msg import PointStamped

    page, picks = open_page(), outsider.listen(PointStamped, "follow/pick")
    page.get_by_role("button", name="follow").click()
    expect(page.locator("#doing")).to_contain_text("Following")
    wait_for(lambda: page.click("#video") or picks)
    assert (picks[0].point.x, picks[0].point.y) == pytest.approx((0.5, 0.5), abs=0.01)
