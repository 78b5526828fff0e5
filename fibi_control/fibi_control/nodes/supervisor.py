"""Takes every source of motion, and publishes `setpoint` and `flight_state`."""

from __future__ import annotations

import itertools
import math
import time
from dataclasses import replace
from functools import partial
from typing import Any

from rclpy.qos import ReliabilityPolicy
from rclpy.topic_endpoint_info import TopicEndpointInfo

from fibi_control.safety.failsafes import FAILSAFES, Response
from fibi_control.safety.other_publishers import OtherPublishers
from fibi_control.safety.stop_service import StopService
from fibi_control.safety.supervisor import Supervisor, SupervisorSettings
from fibi_core.messages import topics
from fibi_core.messages.conversions import Message, seconds
from fibi_core.ros.node import FibiNode
from fibi_core.signals import Command, FlightState, Mode, State
from fibi_msgs.srv import SetMode

_TICK_S = 0.5
_WAKING_S = 5.0  # Until the sensors have started, their silence is not worth a line in the log.
_ROUTINE = {failsafe.name for failsafe in FAILSAFES if failsafe.response is Response.LIMIT}
_SINGLE_SOURCE: tuple[topics.Topic[Any], ...] = (
    *(topics.IMU, topics.SONAR_DOWN, topics.SONAR_FRONT, topics.CAMERA, topics.BATTERY),
    *(topics.ODOM, topics.SETPOINT, topics.THRUST),
)
_COMMAND_TOPICS = (topics.CMD_VEL, topics.CMD_VEL_STAMPED)
_EXTERNAL_PILOT_TOPICS = (topics.EXTERNAL_CMD_VEL, topics.EXTERNAL_CMD_VEL_STAMPED)
_RIVAL_REMEDY = (
    "Stop one, or give it another ROS_DOMAIN_ID. For your own sensor, use the settings under "
    "`external`."
)


class SupervisorNode(FibiNode[SupervisorSettings]):
    """Decides at once on each `odom` and pilot command, and on a slow timer when they stop."""

    name, schema = "supervisor", SupervisorSettings

    def build(self, settings: SupervisorSettings) -> None:
        self._supervisor = supervisor = self.parameters.followed_by(Supervisor(settings))
        self._stepped_at, self._started_at = -math.inf, math.inf
        self._rivals, self._rival_pilots = OtherPublishers(_RIVAL_REMEDY), OtherPublishers()
        sources = settings.external.sources.items()
        external = [replace(topics.SENSORS[sensor], name=source) for sensor, source in sources]
        self._guarded = [[self.resolve_topic_name(t.name)] for t in (*_SINGLE_SOURCE, *external)]
        piloted = topics.PILOT, *(_EXTERNAL_PILOT_TOPICS if settings.external_pilot else ())
        self._piloted = [[self.resolve_topic_name(topic.name) for topic in piloted]]
        external += topics.EXTERNAL_POSE, topics.GOAL_POSE
        inputs = *_COMMAND_TOPICS, *_EXTERNAL_PILOT_TOPICS, *external
        self._inputs = {self.resolve_topic_name(topic.name): topic for topic in inputs}
        self._published = supervisor.flight_state
        self._publish_setpoint = self.publisher(topics.SETPOINT)
        self._publish_state = self.publisher(topics.FLIGHT_STATE)
        self.subscribe(topics.ODOM, self._on_state)
        self.subscribe(topics.PILOT, self._on_pilot)
        health = supervisor.health
        self.subscribe(topics.SONAR_DOWN, lambda sample: health.on_down(sample, self.now()))
        self.subscribe(topics.SONAR_FRONT, lambda sample: health.on_front(sample, self.now()))
        self.subscribe(topics.CAMERA, lambda frame: health.on_frame(frame, self.now()))
        self.subscribe(topics.BATTERY, lambda sample: health.on_battery(sample, self.now()))
        self.subscribe(
            topics.MOTOR_STATUS, lambda status: health.on_motors(status.fault, self.now())
        )
        self.subscribe(topics.ESTIMATOR_STATUS, health.on_status)
        self.subscribe(topics.COLLISION, lambda seen: health.on_prediction(seen.stamp, self.now()))
        self.subscribe(topics.NODE_FAILURE, supervisor.on_node_failure)
        self.subscribe(topics.MAP_FIX, supervisor.on_fix)
        self.subscribe(topics.MAP, supervisor.itinerary.on_map)
        self.subscribe(topics.PROGRESS, supervisor.itinerary.on_progress)
        self.subscribe(topics.GOAL_POSE, lambda goal: supervisor.on_goal(goal, self.now()))
        for topic in _COMMAND_TOPICS:
            self.subscribe(topic, partial(self._on_manual, topic.name))
        for topic in _EXTERNAL_PILOT_TOPICS:
            self.subscribe(topic, self._on_external_pilot)
        if settings.follows_recording and not settings.hardware:
            self._recorded: tuple[object, ...] = ()
            self.subscribe(topics.as_recorded(topics.FLIGHT_STATE), self._follow)
        self.serve(SetMode, topics.SET_MODE, self._on_set_mode)
        self._stop_service = StopService(self, settings.hardware, self._set_estop)
        self.every(_TICK_S, self._tick)

    def close(self) -> None:
        self._supervisor.set_mode(Mode.IDLE.value, self.now())
        self._decide()

    def figures(self) -> dict[str, float]:
        return {"speed_share": self._supervisor.speed_share}

    def warning(self) -> str:
        if self._published.commander != "pilot" or (share := self._supervisor.speed_share) == 1:
            return ""
        return (
            f"Predictions are late or too few, so the blimp flies at {share:.0%} of the pilot's "
            "speed."
        )

    def _on_state(self, state: State) -> None:
        self._supervisor.health.on_state(state, self.now())
        self._step()

    def _on_pilot(self, command: Command) -> None:
        self._supervisor.on_pilot(command, self.now())
        self._step()

    def _on_external_pilot(self, command: Command) -> None:
        """Leave the decision to the next `odom`, since a user's node may send at any rate."""
        self._supervisor.on_external_pilot(command, self.now())

    def _on_manual(self, topic: str, command: Command) -> None:
        self._supervisor.on_manual(command, self.now(), topic)

    def _follow(self, recorded: FlightState) -> None:
        """Change mode as the recording did, since a bag holds no service calls."""
        asked = recorded.mode, recorded.places, recorded.goal, recorded.failsafe == "estop"
        if asked != self._recorded:
            self._recorded = asked
            self._supervisor.on_recording(recorded, self.now())

    def _on_set_mode(self, request: Message, response: Message) -> None:
        with self.host.lock:
            self._look_for_rivals()
            response.accepted, response.reason = self._supervisor.set_mode(
                request.mode, self.now(), seconds(request.stamp), request.places
            )
            self._step()

    def _set_estop(self, stopped: bool) -> None:
        self._supervisor.set_estop(stopped)
        self._step()

    def _tick(self) -> None:
        self._explain_mismatches()
        self._look_for_rivals()
        if not 0 <= self.now() - self._stepped_at < _TICK_S / 2:
            self._step()
        self._publish_state(self._published)

    def _decide(self) -> None:
        self._stepped_at, run = self.now(), self._supervisor.settings.run
        setpoint = self._supervisor.step(self._stepped_at)
        self._publish_setpoint(setpoint._replace(stamp=self.stamp(), run=run))

    def _step(self) -> None:
        self._decide()
        state = self._supervisor.flight_state
        self._started_at = min(self._started_at, time.monotonic())
        if time.monotonic() - self._started_at > _WAKING_S:
            self.report("" if self._routine(state.failsafe) else state.reason)
        if state != self._published:
            self._log_change(self._published, state)
            self._published = state
            self._publish_state(state)

    def _routine(self, failsafe: str) -> bool:
        """Braking, or a moment with no echo over a sofa, is part of any flight."""
        if failsafe == "down_sonar_lost":
            supervisor = self._supervisor
            return supervisor.health.echo_age_s(self.now()) < supervisor.settings.watch.blind_s
        return failsafe in _ROUTINE

    def _log_change(self, old: FlightState, new: FlightState) -> None:
        if new.mode != old.mode:
            self.get_logger().info(f"Mode: {new.mode.value}")
        if new.notice and new.notice != old.notice:
            self.get_logger().warning(new.notice)

    def _look_for_rivals(self) -> None:
        health, now = self._supervisor.health, time.monotonic()
        health.rivals = self._rivals.review(self._doubled(self._guarded), now)
        health.rival_pilots = self._rival_pilots.review(self._doubled(self._piloted), now)

    def _doubled(self, groups: list[list[str]]) -> dict[str, list[str]]:
        """Return the nodes that publish on each group of topics, where there are several."""
        doubled = {}
        for names in groups:
            if sum(counts := list(map(self.count_publishers, names))) > 1:
                used = list(itertools.compress(names, counts))
                found = itertools.chain(*map(self.get_publishers_info_by_topic, used))
                doubled[" or ".join(used)] = [publisher.node_name for publisher in found]
        return doubled

    def _explain_mismatches(self) -> None:
        """DDS drops a message of the wrong type or QoS without a word, so look for its publisher."""
        for name, topic in self._inputs.items():
            if self.count_publishers(name):
                for publisher in self.get_publishers_info_by_topic(name):
                    if notice := _mismatch(topic, publisher):
                        self._supervisor.notify(notice, self.now())


def _mismatch(topic: topics.Topic[Any], publisher: TopicEndpointInfo) -> str:
    """Return why a publisher's messages cannot arrive, in words, or "" if they can."""
    wanted, sent = topic.message.__name__, publisher.topic_type.rpartition("/")[2]
    if sent != wanted:
        why, plain = (
            f"{topic.name} takes {wanted}, not {sent}.",
            topic.name.removesuffix("_stamped"),
        )
        if topic not in (*_COMMAND_TOPICS, *_EXTERNAL_PILOT_TOPICS):
            return f"{'Goal' if topic is topics.GOAL_POSE else 'Reading'} ignored: {why}"
        return f"Command ignored: {why} Send Twist to {plain}, or TwistStamped to {plain}_stamped."
    if topic.reliable and publisher.qos_profile.reliability == ReliabilityPolicy.BEST_EFFORT:
        return (
            f"Command ignored: a publisher of {topic.name} is best-effort. Make its QoS reliable."
        )
    return ""


main = SupervisorNode.main
