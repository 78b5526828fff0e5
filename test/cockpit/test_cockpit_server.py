import contextlib
import math
import re
import socket
import time
from http.client import HTTPConnection
from urllib.parse import quote

import aiohttp
import pytest
import requests
from support.cockpits import Client, fly_with_cockpit
from support.programs import FIBI, ROOT, refusal, wait_for

from fibi_cockpit.web.commands import LATE
from fibi_cockpit.web.server import MAX_MESSAGE_BYTES, MAX_MESSAGES_A_SECOND
from fibi_cockpit.web.wording import for_the_page
from fibi_core.bags.reader import Bag
from fibi_core.media.images import decode


def status_of(url, **headers):
    """Send the path just as it is written. `requests` would take its ".." out first."""
    host, _, path = url.removeprefix("http://").partition("/")
    with contextlib.closing(HTTPConnection(host, timeout=10)) as connection:
        connection.request("GET", f"/{quote(path, safe='/?=%')}", headers=headers)
        return connection.getresponse().status


def test_by_default_only_its_own_page_on_loopback_gets_in(start, tmp_path, domain):
    sim = fly_with_cockpit(start, tmp_path)
    assert status_of(sim.url) == status_of(sim.url.replace("127.0.0.1", "localhost")) == 200
    sockets = sim.family()[0].net_connections("tcp")
    assert [s.laddr.ip for s in sockets if s.status == "LISTEN"] == ["127.0.0.1"]
    for headers in ({"Host": "rebound.test"}, {"Origin": "http://127.0.0.1:1"}, {"Origin": "null"}):
        assert status_of(sim.url, **headers) == 403
        with pytest.raises(aiohttp.WSServerHandshakeError, match="403"):
            Client(sim.url, headers=headers)
    sim.photos.mkdir()
    for file in (tmp_path / "secret.jpg", sim.photos / "shown.jpg"):
        file.write_bytes(b"jpeg")
    beside_page = ROOT / "fibi_cockpit/fibi_cockpit/__init__.py"
    assert beside_page.exists()
    for path in ("photo?name=shown", "page/cockpit.js"):
        assert status_of(sim.url + path) == 200
    for path in (
        *(f"photo?name={folder}/secret" for folder in ("..", tmp_path)),
        *(f"page/{up}__init__.py" for up in ("../", "%2e%2e/", "..%2f", f"{beside_page.parent}/")),
    ):
        assert status_of(sim.url + path) in (403, 404), path

    flood = [("release",)] * 20 * MAX_MESSAGES_A_SECOND
    for requests_ in (
        [("say", "x" * MAX_MESSAGE_BYTES)],
        [("drive", [float("nan"), 0, 0])],
        flood,
    ):
        with Client(sim.url) as client:
            with contextlib.suppress(ConnectionError):
                client.send_at_once(requests_)
            wait_for(lambda: client.socket.closed, "it to hang up")
    with Client(sim.url) as client:
        assert client.flying()["flight"]["mode"] == "explore"
        with Client(sim.url) as hasty:
            hasty.send("estop", True)
        client.next("status", lambda status: status["flight"]["failsafe"] == "estop")
    assert any(status_of(sim.url) == 429 for _ in range(2000))
    assert sim.ctrl_c() == 0
    assert "Traceback" not in sim.output


def test_opened_to_the_network_it_needs_the_token(start, tmp_path, domain):
    sim = fly_with_cockpit(start, tmp_path, "--open-cockpit", "--record", tmp_path / "bag")
    bare, _, token = sim.url.partition("?token=")
    assert len(token) > 20
    assert "█" in wait_for(lambda: "Anyone" in sim.output and sim.output)
    for url in (bare, f"{bare}?token=é", f"{bare}?token={token[:-1]}", f"{bare}page/cockpit.js"):
        assert status_of(url) == 403
    with pytest.raises(aiohttp.WSServerHandshakeError, match="403"):
        Client(bare)
    cookie = requests.get(sim.url, timeout=10).headers["Set-Cookie"]
    assert "HttpOnly" in cookie
    with Client(bare, headers={"Cookie": cookie.partition(";")[0]}) as client:
        client.flying()
    sim.ctrl_c()
    assert not any(token.encode() in path.read_bytes() for path in (tmp_path / "bag").iterdir())


def test_a_taken_port_gives_way_unless_it_was_asked_for(start, tmp_path, domain):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        assert "Give another --port" in refusal("ground", "--port", port)
        (tmp_path / "s.yaml").write_text(f"cockpit:\n  ros__parameters:\n    port: {port}\n")
        ground = start(*FIBI, "ground", "--settings", tmp_path / "s.yaml")
        found = wait_for(lambda: re.search(r"http://127.0.0.1:(\d+)/", ground.output))
        assert int(found[1]) > port
    with Client(found[0]) as client:
        assert client.next("status")["flight"] is None
        client.send("mode", "land")
        assert "Cut the power. The blimp does not answer" in client.ask("estop", True)
        assert client.received["reply"][0]["text"] == "A later command replaced it."
        assert client.ask("mode", "explore") == "Not sent: the blimp is silent."
        assert "took no picture" in client.ask("say", "take a picture")


def test_a_stalled_viewer_is_sent_one_frame_and_holds_nobody_up(start, tmp_path, domain):
    sim = fly_with_cockpit(start, tmp_path)
    with Client(sim.url, stalled=True) as stalled, Client(sim.url) as client:
        wait_for(lambda: len(client.received["video"]) > 30)
        assert len(stalled.received["video"]) == len(stalled.received["status"]) == 1
        first = len(client.received["video"])
        stalled.send("ack", "video")
        assert stalled.next("video", first=1) in client.received["video"][first - 2 :]

        client.flying()
        stalled.send("ack", "status")  # It left seconds ago, and so may have what follows.
        stalled.send("drive", [1, 0, 0])
        assert stalled.ask("mode", "follow") == LATE
        time.sleep(0.5)
        assert client.next("status")["flight"]["mode"] == "explore"
        stalled.send("estop", True)
        client.next("status", lambda status: status["flight"]["failsafe"] == "estop")

        assert not client.received["saliency"]
        client.send("saliency", True)
        assert decode(client.next("saliency"), "").max() > 100


def test_the_record_button_and_the_gains(start, tmp_path, domain):
    sim = fly_with_cockpit(start, tmp_path)
    with Client(sim.url) as client:
        client.flying()
        assert client.next("status", lambda status: status["gains"])["gains"]["height.kd"] == 2.4
        assert "must be a number from" in client.ask("gain", "height.kd", -1)
        for last in (False, True):
            assert client.ask("record", True).startswith("Recording to")
            for _ in range(12):
                client.next("video")
            assert last or client.ask("record", False).startswith("The recording is in")
        assert sim.ctrl_c() == 0
    folders = list((tmp_path / "bags").iterdir())
    assert len(folders) == 2
    for folder in folders:
        assert (folder / "metadata.yaml").exists()
        with Bag(folder) as bag:
            assert len(list(bag.messages("/camera/image_raw/compressed"))) >= 10
            assert "model: tiny" in bag.settings_file.read_text()


def test_no_text_of_the_supervisor_sends_a_page_to_the_terminal_for_what_has_a_button():
    sources = (ROOT / "fibi_control").rglob("*.py")
    lines = [line for source in sources for line in source.read_text().splitlines()]
    texts = [line for line in lines if re.search("`fibi (mode|stop --clear)", line)]
    assert len(texts) >= 4
    assert not [text for text in texts if re.search("fibi (mode|stop --)", for_the_page(text))]
    assert for_the_page("`fibi mode teleop` hovers.") == "The Teleop button hovers."
    assert for_the_page("Run `fibi calibrate`.") == "Run “fibi calibrate” in a terminal."


def mode_in(status):
    return status["flight"] and status["flight"]["mode"]


def test_a_move_goes_as_far_as_the_reply_says(start, tmp_path, domain):
    sim = fly_with_cockpit(start, tmp_path, "--mode", "teleop", "--camera-only")
    with Client(sim.url) as client:
        before = client.flying()
        said = float(
            re.fullmatch(r"I turned right (\d+) degrees.", client.ask("say", "turn right 60"))[1]
        )
        held = client.next("status", lambda status: mode_in(status) == "hold", first=0)
        turned = math.remainder(before["truth"][2] - held["truth"][2], math.tau)
        assert math.degrees(turned) == pytest.approx(said, abs=4) == pytest.approx(60, abs=8)
        assert client.ask("say", "go down 30 cm") == "I went down 0.3 metres."
        assert re.match(
            r"I went forward about 0.[456] metres.$", client.ask("say", "forward half a metre")
        )
        assert "stopped because I could not move any further" in client.ask("say", "up 1 m")
        with Client(sim.url) as other:
            other.send("say", "turn left 360")
            client.next("status", lambda s: mode_in(s) == "teleop" and s["commanded"][1] > 0.5)
        closed = client.next("status")
        braked = client.next("status", lambda status: status["commanded"][1] == 0)
        assert braked["at"] < closed["at"] + 5
