"""`--ssh`, through the real ssh and sshd, over a link with delay and loss, to the virtual board."""

import contextlib
import json
import os
import pty
import re
import signal
import subprocess
from argparse import ArgumentTypeError
from pathlib import Path

import pytest
from support import stock_pi
from support.networks import LAPTOP
from support.programs import refusal, wait_for
from support.sensors import media_devices
from support.stock_pi import ADDRESS, StockPi
from support.wifi import PI_ON_WIFI

from fibi_bringup.ssh.destination import destination

RELEASE = "pinctrl set 12,13,5,6,19,26 ip pd"
ASKS_FIRST = "calibrate", "--ssh", ADDRESS  # It connects, and then waits to be told to start.


@pytest.fixture
def pi(tmp_path, monkeypatch):
    if not stock_pi.POSSIBLE:
        pytest.skip("needs root, ip, /dev/net/tun, and OpenSSH's client and server")
    monkeypatch.chdir(tmp_path)
    for name in ("DISPLAY", "WAYLAND_DISPLAY", "SSH_ASKPASS"):
        monkeypatch.delenv(name, raising=False)
    with contextlib.ExitStack() as stack:
        try:
            yield StockPi(stack, tmp_path / "pi")
        except PermissionError as error:
            pytest.skip(str(error))


@pytest.fixture
def at_terminal(pi, start):
    """Start a command whose input is a terminal, and return it with a way to type."""
    keyboard, terminal = pty.openpty()

    def start_it(*arguments):
        program = start(*pi.on_laptop(*arguments), stdin=terminal)
        return program, lambda text: os.write(keyboard, text.encode())

    yield start_it
    os.close(keyboard)
    os.close(terminal)


def take_off(pi):
    def flies():
        accepted = pi.fibi("mode", "teleop").returncode == 0
        until_s = pi.board.state["duration_s"] + 3
        wait_for(lambda: not accepted or pi.board.running or pi.board.state["duration_s"] > until_s)
        return pi.board.running

    wait_for(flies, "the motors to start")


def pigpiods(pi):
    return [pid for pid, words in pi.processes().items() if f"{pi.home}/bin/pigpiod" in words]


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("pi@blimp.local", "-l pi -- blimp.local"),
        (" my_alias\r", "-- my_alias"),
        ("ssh://Jo.Doe@10.0.0.7:2222", "-l Jo.Doe -p 2222 -- 10.0.0.7"),
        ("pi@fe80::1%wlan0", "-l pi -- fe80::1%wlan0"),
        ("pi@[::1]:22", "-l pi -p 22 -- ::1"),
    ],
)
def test_a_destination_is_read_as_people_write_it(text, words):
    assert destination(text).words == words.split()


@pytest.mark.parametrize(
    "text",
    [
        *("", "pi@", "@blimp", "-v", "-v@blimp", "pi@-v", "blimp -v", "blimp\n-v", "blimp;true"),
        *("$HOME", "`true`", "a'b", "a|b", "%h", "a@b@c", "blimp:0", "blimp:65536", "b" * 999),
    ],
)
def test_no_destination_becomes_an_option_or_a_shell_word(text):
    with pytest.raises(ArgumentTypeError, match="USER@"):
        destination(text)


def test_a_bad_destination_is_refused_in_one_line():
    assert "such as pi@blimp.local" in refusal("doctor", "--ssh=-v")


def test_the_doctor_checks_a_stock_pi_and_leaves_nothing_running(pi):
    pi.wifi.loss = 0.0  # A lost packet can look like a silent sensor.
    pi.script("media-ctl", f"echo '{media_devices('imx708', '4608x2592')}'")
    findings = json.loads(pi.fibi("doctor", "--ssh", ADDRESS, "--json").stdout)
    for part in ("pigpiod", "battery", "motors", "pin_release", "camera"):
        assert findings[part]["ok"], findings[part]
    assert "imx708 sees 52°" in findings["view"]["words"]
    assert not pigpiods(pi)
    assert pi.calls[-1] == RELEASE
    pi.wait_until_clean()


def test_a_lost_link_grounds_it_until_asked_and_kill_9_leaves_nothing(pi, domain, start):
    fly = start(*pi.on_laptop("fly", "--ssh", ADDRESS, "--no-predictor", "--profile", "zero-w"))
    take_off(pi)
    assert pi.listening_beyond_loopback() == [f"{PI_ON_WIFI}:22"]
    with pi.wifi.out_of_range():
        pi.board.wait_until_still()
        pi.wait_until_clean()
        assert pi.calls[-1] == RELEASE
        wait_for(lambda: "The link is lost" in fly.output)
    wait_for(lambda: "The link is back" in fly.output)
    wait_for(lambda: pi.board.running or len(pi.board.clients) > 2, "the drivers to connect")
    until_s = pi.board.state["duration_s"] + 2
    wait_for(lambda: pi.board.running or pi.board.state["duration_s"] > until_s)
    assert not pi.board.running
    assert "idle" in wait_for(lambda: pi.fibi("mode").stdout)

    take_off(pi)
    fly.process.kill()
    pi.board.wait_until_still()
    pi.wait_until_clean()
    wait_for(lambda: not pi.processes(LAPTOP), "ssh to end")
    assert "Traceback" not in fly.output


def test_a_missing_camera_is_named_and_fibi_stop_and_ctrl_c_stop_the_motors(pi, domain, start):
    (pi.home / "no_camera").touch()
    fly = start(*pi.on_laptop("fly", "--ssh", ADDRESS, "--no-predictor", "--profile", "zero-w"))
    wait_for(lambda: "rpicam-vid says: ERROR: *** no cameras available" in fly.output)
    for ssh in (each for each in fly.family() if each.name() == "ssh"):  # It must outlast a Ctrl-C.
        ignored = re.search(r"SigIgn:\s*(\w+)", Path(f"/proc/{ssh.pid}/status").read_text())[1]
        assert int(ignored, 16) >> (signal.SIGINT - 1) & 1 or os.getpgid(ssh.pid) != fly.process.pid
    take_off(pi)
    wait_for(lambda: "the motors are off" in pi.fibi("stop").stdout, "a confirmed stop")
    assert not pi.board.running
    wait_for(lambda: pi.fibi("stop", "--clear").returncode == 0)
    take_off(pi)
    assert fly.ctrl_c() == 0
    pi.board.wait_until_still()
    pi.wait_until_clean()
    assert not pi.processes(LAPTOP)
    assert "Traceback" not in fly.output


def test_calibrate_asks_for_sudos_password_and_ends_when_pigpiod_dies(pi, at_terminal):
    pi.wifi.loss = 0.0
    (pi.home / "sudo_password").write_text("up & away")
    assert "Use a terminal" in pi.fibi(*ASKS_FIRST).stderr
    program, type_in = at_terminal(*ASKS_FIRST)
    wait_for(lambda: "Password for sudo" in program.output)
    type_in("up & away\n")
    wait_for(lambda: "Type yes" in program.output)
    assert not any("away" in "".join(words) for words in pi.processes().values())
    type_in("yes\n")
    wait_for(lambda: len(pi.board.clients) > 2, "it to connect")
    os.kill(*pigpiods(pi), signal.SIGKILL)
    assert program.wait() == 2
    pi.wait_until_clean()
    assert RELEASE in pi.calls


def test_a_running_pigpiod_is_used_only_if_it_keeps_to_loopback(pi, start, at_terminal):
    def start_pigpiod(*options):
        daemon = start(*pi.on_pi("pigpiod", *options))
        wait_for(lambda: ":8888 " in pi.hosts.run(stock_pi.PI, "ss", "-lnt").stdout)
        return daemon

    daemon = start_pigpiod("-n", "127.0.0.1")
    assert "open to the network" in pi.fibi(*ASKS_FIRST).stderr
    daemon.kill()
    daemon = start_pigpiod("-l")  # As the stock unit has it, which binds ::1 alone.
    assert "pass --yes" in pi.fibi(*ASKS_FIRST).stderr
    assert pigpiods(pi) == [daemon.process.pid]
    assert RELEASE not in pi.calls

    program, _ = at_terminal(*ASKS_FIRST)
    wait_for(lambda: "Type yes" in program.output)
    daemon.kill()
    wait_for(lambda: RELEASE in pi.calls, "the pins' release")


def test_an_unknown_or_changed_host_key_and_a_pi_that_is_not_safe_are_refused(pi):
    def refused():
        command = pi.on_laptop(*ASKS_FIRST)
        done = subprocess.run(command, capture_output=True, text=True, start_new_session=True)
        assert (done.returncode, done.stderr.count("\n")) == (2, 1), done.stderr
        return done.stderr

    pi.script("pinctrl", "echo No GPIO chips found; exit 255")
    assert "the motors will keep running" in refused()
    (pi.home / "known_hosts").write_text(f"{PI_ON_WIFI} {(pi.home / 'user_key.pub').read_text()}")
    assert "IDENTIFICATION HAS CHANGED" in refused()
    (pi.home / "known_hosts").write_text("")
    assert "Host key verification failed" in refused()
    assert len(pi.calls) == 1
