"""Alexa's endpoint, against a local stand-in for Amazon."""

import base64
import datetime
import json
import re
import time
import uuid

import pytest
import requests
from support.cockpits import Client, fly_with_cockpit
from support.internet import Identity
from support.journeys import QUIET_PILOT
from support.programs import wait_for

from fibi_cockpit.voice.interaction_model import MODEL_FILE
from fibi_cockpit.web.alexa import MAX_REQUEST_BYTES

SKILL = "amzn1.ask.skill.test"
INTENTS = json.loads(MODEL_FILE.read_text())["interactionModel"]["languageModel"]["intents"]


class Echo:
    """What Amazon sends for one speaker."""

    def __init__(self, sim, signer):
        self.url = wait_for(lambda: re.search(r"Alexa endpoint: (\S+)", sim.output))[1]
        self.signer, self.session, self.asked = signer, "one", set()

    def body(self, request, skill=SKILL, age_s=0):
        then = datetime.datetime.now(datetime.timezone.utc) - datetime.timedelta(seconds=age_s)
        stamps = {"requestId": str(uuid.uuid4()), "timestamp": f"{then:%Y-%m-%dT%H:%M:%SZ}"}
        application = {"application": {"applicationId": skill}}
        session = {"new": False, "sessionId": self.session, **application}
        envelope = {
            "session": session,
            "context": {"System": application},
            "request": request | stamps,
        }
        return json.dumps({"version": "1.0", **envelope}).encode()

    def send(self, body, signer=None, **changes):
        signer = signer or self.signer
        headers = {"SignatureCertChainUrl": signer.url, "Signature-256": signer.sign(body)}
        time.sleep(0.1)  # Under the rate limit.
        return requests.post(self.url, body, headers=headers | changes, timeout=20)

    def say(self, intent, /, **slots):
        self.asked.add(intent)
        slots = {name: {"name": name, "value": value} for name, value in slots.items()}
        answer = self.send(
            self.body({"type": "IntentRequest", "intent": {"name": intent, "slots": slots}})
        )
        return re.fullmatch(
            "<speak>(.*)</speak>", answer.json()["response"]["outputSpeech"]["ssml"]
        )[1]


@pytest.fixture
def sim(start, tmp_path, domain, internet):
    alexa = {"skill_id": SKILL, "port": 0}
    options = "--mode", "teleop", "--camera-only", *QUIET_PILOT  # No journey ends by itself.
    return fly_with_cockpit(start, tmp_path, *options, alexa=alexa)


@pytest.fixture
def echo(sim, internet):
    return Echo(sim, internet.signer("echo.api/good.pem"))


def test_signed_requests_exercise_every_intent(echo, sim, internet):
    assert "no pictures" in echo.say("ShowPicture")
    with Client(sim.url) as client:
        client.flying()
        assert echo.say("TakePicture") == "I took a picture."
        assert echo.say("NamePicture", name="cat & <dog>") == "I named it cat &amp; &lt;dog&gt;."
        assert "is in the cockpit" in echo.say("ShowPicture", name="CAT & <dog>")
        client.next("gallery", lambda gallery: gallery["show"] == "cat & <dog>", first=0)

        for between in ("AMAZON.NoIntent", "AMAZON.CancelIntent", "Status"):
            assert "Shall I post" in echo.say("PostPicture")
            echo.say(between)
            assert "not waiting" in echo.say("AMAZON.YesIntent")
        echo.say("PostPicture")
        assert "not waiting" in client.ask("say", "yes")
        assert not any(body for _, body, _ in internet.requests)
        assert "I posted cat" in echo.say("AMAZON.YesIntent")
        (_, upload, signed), (_, post, _) = internet.requests[-2:]
        assert base64.b64decode(upload["media"]) == next(sim.photos.glob("cat*")).read_bytes()
        assert post == {"text": "cat & <dog>", "media": {"media_ids": ["71"]}}
        assert 'oauth_token="test-X_ACCESS_TOKEN"' in signed

        assert "did not move" in echo.say("Move", way="forward", amount="50", length="meters")
        assert "did not move" in echo.say("Move", way="forward", amount="?", length="meters")
        assert "still going" in echo.say("Turn", side="left", amount="360")
        assert "hover" in echo.say("AMAZON.StopIntent")
        client.next("status", lambda status: abs(status["achieved"][1]) < 0.05)
        assert "exploring" in echo.say("Explore")
        assert "My mode is explore" in echo.say("Status")
        for intent, words in (("Follow", "nearest person"), ("Approach", "the target")):
            assert words in echo.say(intent)
            client.next(
                "status", lambda status, said=intent: status["flight"]["mode"] == said.lower()
            )
        for intent in ("AdaptToPerson", "AdaptToRoom"):
            assert "the adapt option" in echo.say(intent)
        assert "hover" in echo.say("Hover")
        assert "sideways" in echo.say("Sidestep", side="left", amount="1", length="metre")
        assert "did not move" in echo.say("Height", amount="9", length="metres")
        assert "braking" in echo.say("Approach", target="the attic")
        client.next("status", lambda status: status["navigation"]["places"])
        assert echo.say("NamePlace", name="the kitchen") == "This spot is now the kitchen."
        assert echo.say("Introduce", name="hall") == "This spot is now the hall."
        assert "I am flying to the kitchen." in echo.say("Approach", target="the kitchen")
        assert "I am flying to the hall." in echo.say("GoTo", name="the hall")
        assert "patrolling the hall, then the kitchen" in echo.say(
            "Patrol", name="hall and kitchen"
        )
        assert "forgotten the hall" in echo.say("ForgetPlace", name="the hall")
        assert echo.say("ListPlaces") == "The places are: home, kitchen."
        assert re.match("I am (at|about)", echo.say("Whereabouts"))
        assert "flying home" in echo.say("GoHome")
        assert "braking" in echo.say("Hold")
        client.next("status", lambda status: status["flight"]["mode"] == "hold")
        echo.say("Explore")
        assert echo.send(echo.body({"type": "SessionEndedRequest", "reason": "USER_INITIATED"})).ok
        client.next("status", lambda status: status["flight"]["mode"] == "hold")
        assert "hovering" in echo.say("TakeOff")
        echo.say("Teleop")
        client.next("status", lambda status: status["flight"]["mode"] == "teleop")
        assert "landing" in echo.say("Land")
        assert "motors are off" in echo.say("EmergencyStop")
        client.next("status", lambda status: status["flight"]["mode"] == "idle")
        assert "Refused" in echo.say("Explore")
        assert "motors are off" in echo.say("Move", way="up")
        assert "already off" in echo.say("AMAZON.StopIntent")
    wait_for(lambda: "no cockpit is open" in echo.say("ShowPicture"))
    for intent in ("Help", "Fallback", "NavigateHome"):
        assert "You can say" in echo.say(f"AMAZON.{intent}Intent")
    for kind in ("LaunchRequest", "SessionEndedRequest"):
        assert echo.send(echo.body({"type": kind})).ok
    assert echo.asked == {intent["name"] for intent in INTENTS}


def test_forged_stale_and_foreign_requests_are_refused(echo, sim, internet):
    request = {"type": "IntentRequest", "intent": {"name": "EmergencyStop"}}
    body, harmless = echo.body(request), echo.body({"type": "LaunchRequest"})
    assert echo.send(harmless).ok
    elsewhere = internet.signer("bucket/good.pem")
    urls = (
        *(f"https://s3.amazonaws.com/echo.api/{up}/bucket/good.pem" for up in ("..", "%2e%2e")),
        "https://s3.amazonaws.com.test/echo.api/good.pem",
    )
    refused = [
        echo.send(harmless),
        echo.send(body, **{"Signature-256": echo.signer.sign(harmless)}),
        echo.send(body, **{"Signature-256": ""}),
        echo.send(body, internet.signer("echo.api/other.pem", "other.test")),
        echo.send(body, internet.signer("echo.api/old.pem", days=-1)),
        echo.send(body, internet.signer("echo.api/own.pem", issuer=Identity("authority.test"))),
        *(echo.send(body, elsewhere, SignatureCertChainUrl=url) for url in (elsewhere.url, *urls)),
        *(echo.send(echo.body(request, age_s=age_s)) for age_s in (200, -200)),
        echo.send(echo.body(request, skill="amzn1.ask.skill.other")),
        *(echo.send(junk) for junk in (b"{}", b"[", b"\xff")),
    ]
    assert [answer.status_code for answer in refused] == [400] * len(refused)
    assert echo.send(b" " * (MAX_REQUEST_BYTES + 1)).status_code == 413
    assert all(path.startswith("/echo.api/") for path, _, _ in internet.requests)
    assert requests.get(f"{echo.url}socket", timeout=10).status_code == 404
    with Client(sim.url) as client:
        assert client.flying()["flight"]["mode"] == "teleop"
