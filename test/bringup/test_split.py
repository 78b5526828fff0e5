"""The blimp in one network namespace and the laptop in another, joined by a cable that gets cut."""

import json
import re
import shutil
import subprocess
import sys

import pytest
from support import networks
from support.networks import LAPTOP, PI, ip
from support.programs import FIBI, ROOT, wait_for

pytestmark = pytest.mark.skipif(
    not networks.POSSIBLE, reason="making network namespaces needs root and ip"
)

CAMERA = "http://127.0.0.1:9001/camera.mjpg"


@pytest.fixture
def hosts(domain, monkeypatch):
    monkeypatch.setenv("PIGPIO_PORT", "9000")
    try:
        with networks.two_hosts() as both:
            yield both
    except PermissionError as error:
        pytest.skip(str(error))


def board_state(hosts):
    code = "import http.client as h; c = h.HTTPConnection('127.0.0.1', 9001); c.request('GET', '/state'); print(c.getresponse().read().decode())"  # noqa: E501
    return json.loads(hosts.run(PI, sys.executable, "-c", code).stdout)


def documented(page, word):
    """The manual's shell command that holds the word."""
    text = "".join(re.findall(r"```sh\n(.*?)```", (ROOT / "docs" / page).read_text(), re.DOTALL))
    return next(line for line in text.replace("\\\n", "").splitlines() if word in line)


def test_it_explores_on_a_laptops_predictions_and_hovers_when_the_link_is_cut(
    hosts, start, monkeypatch
):
    monkeypatch.setenv(
        "ROS_AUTOMATIC_DISCOVERY_RANGE", "SUBNET"
    )  # As ROS 2's set-up script leaves it.

    on, run = hosts.on, hosts.run
    start(*on(PI, *FIBI, "board", "--port", "9000", "--seed", "803"))
    blimp = start(*on(PI, *FIBI, "fly", "--no-predictor", "--camera", CAMERA, "--peers", LAPTOP))
    start(*on(LAPTOP, *FIBI, "ground", "--peers", PI))
    wait_for(
        lambda: run(LAPTOP, *FIBI, "mode", "explore", "--peers", PI).returncode == 0, "explore"
    )
    wait_for(lambda: board_state(hosts)["distance_m"] > 0.5, "it to fly")

    silences = blimp.output.count("predictor or the pilot sends no fresh data")
    ip("-n", hosts[LAPTOP], "link", "set", "wifi", "down")
    wait_for(
        lambda: blimp.output.count("predictor or the pilot sends no fresh data") > silences,
        "the failsafe",
    )
    until_s = board_state(hosts)["duration_s"] + 8  # Long enough for unsent packets to pile up.
    wait_for(lambda: board_state(hosts)["duration_s"] > until_s)
    assert "Mode: idle" not in blimp.output
    ip("-n", hosts[LAPTOP], "link", "set", "wifi", "up")
    wait_for(
        lambda: "pilot in command" in run(LAPTOP, *FIBI, "mode", "--peers", PI).stdout, "recovery"
    )


def test_another_machine_does_not_find_it_unless_the_network_is_opened(hosts, start, monkeypatch):
    monkeypatch.setenv("ROS_AUTOMATIC_DISCOVERY_RANGE", "SUBNET")

    def on(host, *arguments):
        return "ip", "netns", "exec", hosts[host], *FIBI, *arguments

    def found_from(host, *options):
        return subprocess.run(on(host, "mode", *options), capture_output=True).returncode == 0

    for peers in ([], ["--peers", "10.77.0.9"]):
        closed = start(*on(PI, "fly", "--no-predictor", "--camera", "none", *peers))
        wait_for(lambda: found_from(PI), "the blimp")
        assert not found_from(LAPTOP, "--open-network")
        closed.ctrl_c()
    start(*on(PI, "fly", "--no-predictor", "--camera", "none", "--open-network"))
    wait_for(lambda: found_from(LAPTOP, "--open-network"), "the open blimp")


def test_a_laptops_stop_reaches_the_blimp_past_a_simulator_and_leaves_no_latch(
    hosts, start, tmp_path
):
    def on_laptop(*words):
        return hosts.run(LAPTOP, *FIBI, *words, "--peers", PI)

    def latched():
        return [path.parents[1].name for path in tmp_path.glob("state/*/fibi/estop-*")]

    start(*hosts.on(PI, *FIBI, "board", "--port", "9000", "--seed", "803"))
    start(*hosts.on(PI, *FIBI, "fly", "--no-predictor", "--camera", CAMERA, "--peers", LAPTOP))
    wait_for(lambda: on_laptop("mode", "teleop").returncode == 0, "take-off")
    wait_for(lambda: any(board_state(hosts)["duties"]), "the motors")
    assert on_laptop("stop").stdout == "Stopped: the motors are off.\n"
    assert not any(board_state(hosts)["duties"])
    assert latched() == [PI]
    assert on_laptop("stop", "--clear").returncode == 0
    assert latched() == []

    sim = start(*hosts.on(LAPTOP, *FIBI, "sim", "--no-cockpit", "--model", "tiny"))
    wait_for(lambda: "gyro's bias" in sim.output or "in command" in sim.output, "the simulator")
    assert on_laptop("stop").returncode == 0
    assert latched() == [PI]
    ip("-n", hosts[LAPTOP], "link", "set", "wifi", "down")
    unheard = on_laptop("stop")
    assert (unheard.returncode, unheard.stdout) == (2, "")
    assert "Cut the power" in unheard.stderr
    assert latched() == [PI]


def stand_in(folder, monkeypatch, name, code):
    (program := folder / name).write_text(f"#!{sys.executable}\n{code}")
    program.chmod(0o755)
    monkeypatch.setenv("PATH", str(folder), prepend=":")


RPICAM_VID = """
import itertools, sys, time, cv2, numpy
assert sys.argv[-2:] == ["-o", "-"] and "--listen" not in sys.argv
for count in itertools.count():
    picture = numpy.random.default_rng(count).integers(0, 255, (24, 32, 3), numpy.uint8)
    picture = cv2.resize(picture, (320, 240))
    sys.stdout.buffer.write(cv2.imencode(".jpg", picture)[1].tobytes())
    sys.stdout.flush()
    time.sleep(0.1)
"""


@pytest.mark.skipif(not shutil.which("systemd-socket-activate"), reason="needs systemd")
def test_the_manuals_camera_stream_serves_only_the_pi_itself(hosts, start, tmp_path, monkeypatch):
    stand_in(tmp_path, monkeypatch, "rpicam-vid", RPICAM_VID)
    server = start(*hosts.on(PI, "sh", "-c", documented("tunnel.md", "rpicam-vid")))
    wait_for(lambda: "Listening" in server.output, "the stream")
    for _ in range(2):  # Each connection starts it anew.
        found = hosts.run(PI, *FIBI, "doctor", "--camera", "tcp://127.0.0.1:8889", "--json")
        assert json.loads(found.stdout)["camera"]["words"] == "Live frames, 320 by 240."
    code = f"import socket; socket.create_connection(('{PI}', 8889))"
    assert "ConnectionRefusedError" in hosts.run(LAPTOP, sys.executable, "-c", code).stderr


CAMERA_NODE = """
import rclpy
rclpy.init(args=[])
node = rclpy.create_node("camera")
print("up", flush=True)
rclpy.spin(node)
"""
FINDS_CAMERA = """
import sys, time, rclpy
rclpy.init(args=[])
node, deadline = rclpy.create_node("neighbour"), time.monotonic() + 4
while "camera" not in node.get_node_names():
    time.sleep(0.05) if time.monotonic() < deadline else sys.exit(1)
"""


def test_the_camera_nodes_unit_is_not_offered_to_the_subnet(hosts, start, tmp_path, monkeypatch):
    monkeypatch.setenv("ROS_AUTOMATIC_DISCOVERY_RANGE", "SUBNET")
    stand_in(tmp_path, monkeypatch, "ros2", CAMERA_NODE)
    unit = (ROOT / "config/systemd/fibi-camera@.service").read_text()
    at_boot = re.search(r"setup\.bash && (.*)'", unit)[1]
    for command, seen in ((at_boot, False), ("ros2", True)):
        camera = start(*hosts.on(PI, "sh", "-c", command))
        wait_for(lambda: "up" in camera.output, "the camera's node")  # noqa: B023
        assert (hosts.run(LAPTOP, sys.executable, "-c", FINDS_CAMERA).returncode == 0) == seen
