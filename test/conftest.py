import fcntl
import os
import shutil
import socket
import sys
import tempfile
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

os.environ["ROS_AUTOMATIC_DISCOVERY_RANGE"] = "LOCALHOST"
os.environ["ROS_PYTHON_CHECK_FIELDS"] = "1"
os.environ["OMP_NUM_THREADS"] = "1"  # The tests fill every core, and waiting threads would spin.
os.environ["LOKY_MAX_CPU_COUNT"] = "1"  # More processes would only add their start-up.
os.environ.pop("ROS_STATIC_PEERS", None)
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)  # Or each program would compile Fibi anew.
os.environ["ROS_DOMAIN_ID"] = "101"  # For a test with no `domain`. Never the user's own blimp's.
os.environ["AMENT_PREFIX_PATH"] = os.pathsep.join(
    filter(None, [sys.prefix, os.environ.get("AMENT_PREFIX_PATH")])
)

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")

_DOMAINS = list(range(20, 101))


@pytest.fixture(autouse=True)
def no_real_hardware(monkeypatch, tmp_path):
    """No test may reach a real pigpiod, or the user's own emergency stop."""
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / "state"))
    monkeypatch.setenv("PIGPIO_ADDR", "127.0.0.1")
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        monkeypatch.setenv("PIGPIO_PORT", str(closed.getsockname()[1]))
        yield


@pytest.fixture
def all_cores(monkeypatch):
    """Lets commands spread their work over several processes, as they do for a user."""
    monkeypatch.delenv("LOKY_MAX_CPU_COUNT")


@pytest.fixture
def board(monkeypatch, no_real_hardware):
    from support.boards import running_board

    with running_board() as running:
        monkeypatch.setenv("PIGPIO_PORT", str(running.port))
        yield running


@pytest.fixture
def four_motors(monkeypatch, no_real_hardware):
    """The board, with a sideways motor."""
    from support.boards import running_board

    pins = {"pins.sideways_a": 20, "pins.sideways_b": 21}
    with running_board(pins=pins, draught_mps=0.0, **{"body.sideways_motor": True}) as running:
        monkeypatch.setenv("PIGPIO_PORT", str(running.port))
        yield running


@pytest.fixture
def domain(monkeypatch):
    """A ROS domain for this test alone, also against other test runs on this machine."""
    pytest.importorskip("rclpy", reason="needs ROS 2, which PyPI has only for Linux x86-64")
    for _ in range(len(_DOMAINS)):
        _DOMAINS.append(number := _DOMAINS.pop(0))
        lock = Path(tempfile.gettempdir(), f"fibi-test-{os.getuid()}-domain-{number}").open("w")  # noqa: SIM115
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
            break
        except BlockingIOError:
            lock.close()
    monkeypatch.setenv("ROS_DOMAIN_ID", str(number))
    with lock:
        yield number


@pytest.fixture
def outsider(domain):
    from support.outsider import Outsider

    with Outsider() as node:
        yield node


@pytest.fixture
def start():
    """Starts programs, and leaves none running."""
    from support.programs import Program

    programs = []

    def start_program(*command, **options):
        programs.append(Program(*command, **options))
        return programs[-1]

    yield start_program
    for program in programs:
        program.kill()


@pytest.fixture(scope="module")
def browser():
    """Chromium, which can look up no other machine's name."""
    from playwright.sync_api import sync_playwright

    found = filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome")))
    if not (chromium := next(found, None)):
        pytest.skip("needs Chromium on PATH")
    options = [
        "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
        "--disable-gpu",  # Without one, Chromium would emulate it at great cost.
    ]
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=options)


@pytest.fixture
def real_data():
    folder = Path(os.environ.get("FIBI_DATA", Path(__file__).parents[2] / "shared/data"))
    if not folder.is_dir():
        pytest.skip("needs the real data sets: point FIBI_DATA at them (docs/perception.md)")
    return folder
