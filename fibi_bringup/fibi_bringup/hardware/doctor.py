"""Checks each part through its real driver, and says how to repair it."""

from __future__ import annotations

import contextlib
import itertools
import math
import statistics
import time
import timeit
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import Future
from importlib.util import find_spec
from threading import Thread
from typing import Any

import numpy as np

from fibi_bringup.hardware import view
from fibi_bringup.hardware.external_sensors import judge_ranger, listen_to
from fibi_bringup.hardware.pin_release import check_pin_release
from fibi_bringup.ssh import on_pi
from fibi_bringup.ssh.link import Link
from fibi_control.actuation.bridges import open_bridges, our_scripts
from fibi_control.actuation.motors import MotorSettings
from fibi_control.estimation.estimator import EstimatorSettings
from fibi_control.estimation.imu_check import ImuCheck, tilt_deg
from fibi_control.safety.health_monitor import HealthMonitor, cell_voltage
from fibi_control.safety.supervisor import SupervisorSettings
from fibi_control.stop.latch import StopLatch
from fibi_core import pigpiod
from fibi_core.errors import FibiError
from fibi_core.pigpiod import Pi
from fibi_core.signals import Frame, ImuSample, Optics, Vector
from fibi_perception.collision.pipeline import PredictorSettings
from fibi_perception.collision.predictor import Predictor
from fibi_sensors import hcsr04
from fibi_sensors.camera import NONE, PI, TOPIC, CameraSettings, FrameEncoder
from fibi_sensors.capture import OPEN_TIMEOUT_S, capture_frames
from fibi_sensors.ina219 import BatterySettings, read_battery
from fibi_sensors.mpu6050 import ImuSettings, Mpu6050

SCHEMAS: dict[str, type] = {
    "imu": ImuSettings,
    "sonars": hcsr04.SonarSettings,
    "battery": BatterySettings,
    "camera": CameraSettings,
    "motors": MotorSettings,
    "estimator": EstimatorSettings,
    "predictor": PredictorSettings,
    "supervisor": SupervisorSettings,
}

Settings = Mapping[str, Any]

_LISTEN_S = 1.3
_IMU_EVERY_S = 0.02
_STEADY_M = 0.05
_ROUND_TRIPS = 11
_SLOW_TRIP_S = 0.05  # The IMU is read once a round trip, and is wanted at 20 Hz or more.


def run_checks(
    settings: Settings, namespace: str, link: Link | None = None
) -> Iterator[tuple[str, bool, str]]:
    """Yield each part's name, whether it works, and what was found or how to repair it."""
    yield "ros", *_check(_ros)
    yield "stop", *_check(_latch, namespace)
    connected, message = _check(_on_board, _daemon)
    yield "pigpiod", connected, message
    own_checks: dict[str, tuple[Any, ...]] = {
        "imu": (_imu, settings),
        "down_sonar": (_sonar, settings["sonars"], "down"),
        "front_sonar": (_sonar, settings["sonars"], "front"),
        "battery": (_battery, settings),
    }
    supervisor = settings["supervisor"]
    for sensor, own_check in own_checks.items():
        if sensor in supervisor.external.sources and getattr(supervisor.fitted, sensor, True):
            yield sensor, *_check(_external, sensor, settings, namespace)
        elif connected:
            yield sensor, *_check(_on_board, *own_check)
    if connected:
        yield "motors", *_check(_on_board, _motors, settings["motors"])
        yield "pin_release", *_check(_pin_release, settings["motors"].pins.motors, link)
    encoders: list[FrameEncoder] = []
    filmed, message = _check(_camera, settings, encoders.append)
    yield "camera", filmed, message
    if filmed:
        yield "view", *_check(_view, encoders[0], namespace, link)
    yield "model", *_check(_model, settings)


def _check(check: Callable[..., str], *arguments: Any) -> tuple[bool, str]:
    """Run a check, which returns what it found or raises what is wrong."""
    try:
        return True, check(*arguments)
    except FibiError as error:
        return False, str(error)


def _on_board(check: Callable[..., str], *arguments: Any) -> str:
    with pigpiod.connect() as pi:
        return check(pi, *arguments)


def _ros() -> str:
    if not (find_spec("rclpy") and find_spec("fibi_msgs")):
        raise FibiError("rclpy or fibi_msgs is missing. Source the workspace: see docs/install.md.")
    return "rclpy and fibi_msgs are installed."


def _latch(namespace: str) -> str:
    if StopLatch(namespace).read():
        raise FibiError("The emergency stop is on. Run `fibi stop --clear`.")
    return "The emergency stop is off."


def _daemon(pi: Pi) -> str:
    if any(our_scripts(pi).values()):  # Our pings and resets would upset its sensors.
        raise FibiError(
            "Fibi is already running on it. Stop that first, or read its `diagnostics`."
        )
    trip_s = statistics.median(timeit.repeat(pi.get_current_tick, number=1, repeat=_ROUND_TRIPS))
    advice = " That is slow: move nearer the access point." if trip_s > _SLOW_TRIP_S else ""
    return "Version {} at {}:{}, with a round trip of {:.0f} ms.{}".format(
        pi.get_pigpio_version(), *pigpiod.address(), 1000 * trip_s, advice
    )


def _imu(pi: Pi, settings: Settings) -> str:
    i2c = settings["imu"].i2c
    with pigpiod.i2c_device(pi, i2c.bus, i2c.imu_address) as handle:
        chip = Mpu6050(pi, handle, settings["imu"])
        readings = list(filter(None, (chip.read() for _ in _for_a_while(_IMU_EVERY_S))))
        if chip.fault or not readings:
            raise FibiError(chip.fault)
    tilt = _judge_imu(readings, settings)
    if chip.errors > 3 or chip.resets:
        raise FibiError(
            f"{chip.errors} I2C errors and {chip.resets} resets in a second. Shorten its wires."
        )
    return f"Chip {chip.identity:#x}, {tilt}"


def _judge_imu(readings: list[tuple[Vector, Vector]], settings: Settings) -> str:
    check = ImuCheck()
    for gyro, accel in readings:
        check.update(ImuSample(0.0, gyro, accel), _IMU_EVERY_S)
    if fault := check.fault(settings["estimator"].attitude.max_bias_radps):
        raise FibiError(fault)
    return f"{tilt_deg(check.accel):.0f}° from level."


def _external(sensor: str, settings: Settings, namespace: str) -> str:
    readings, message = listen_to(sensor, settings, namespace)
    supervisor = settings["supervisor"]
    if sensor == "imu":
        found = _judge_imu([(each.gyro, each.accel) for each in readings], settings)
    elif sensor == "battery":
        found = _judge_battery(readings[-1].voltage_v, readings[-1].current_a, settings)
    else:
        found = judge_ranger(sensor, readings, message, supervisor.limits.height_m)
    return f"External, on {supervisor.external.sources[sensor]}. {found}"


def _sonar(pi: Pi, settings: hcsr04.SonarSettings, name: str) -> str:
    if name not in settings.names:
        return "Turned off in the settings."
    pulses_s: list[float] = []
    sonar = hcsr04.Sonar(pi, name, settings.pins, lambda _, pulse_s: pulses_s.append(pulse_s))
    for _ in _for_a_while(0.1):
        sonar.settle()
        sonar.ping()
    if sonar.fault:
        raise FibiError(sonar.fault)
    measured_m = (hcsr04.range_m(pulse_s, settings.air_celsius) for pulse_s in pulses_s)
    if ranges_m := list(filter(math.isfinite, measured_m)):
        median_m = statistics.median(ranges_m)
        steady = sum(abs(range_m - median_m) < _STEADY_M for range_m in ranges_m)
        if name == "down" and 2 * steady < len(ranges_m):
            raise FibiError("Its echoes disagree. Hold it still over bare floor, away from noise.")
        return f"{median_m:.2f} m, on {len(ranges_m)} of {len(pulses_s)} pings."
    if name == "down":
        raise FibiError(
            "It answers, but finds no floor. Uncover it, and hold it 0.1 to 4 m above a hard floor."
        )
    return "It answers, and detects nothing between 2 cm and 4 m."


def _battery(pi: Pi, settings: Settings) -> str:
    i2c = settings["battery"].i2c
    with pigpiod.i2c_device(pi, i2c.bus, i2c.battery_address) as handle:
        attempts = (read_battery(pi, handle, settings["battery"]) for _ in range(4))
        reading = next(filter(None, attempts), None)
    if reading is None:
        return (
            "No INA219 answers, so the blimp will not land when the battery is low. Limit your "
            "flight time."
        )
    return _judge_battery(*reading, settings)


def _judge_battery(voltage_v: float, current_a: float, settings: Settings) -> str:
    if cell_voltage(voltage_v) < settings["supervisor"].watch.cell_v:
        raise FibiError(f"{voltage_v:.2f} V is too low to fly. Charge it.")
    giving = f", giving {-current_a:.2f} A" if math.isfinite(current_a) else ""
    return f"{voltage_v:.2f} V{giving}."


def _motors(pi: Pi, settings: MotorSettings) -> str:
    with open_bridges(pi, settings.pins, settings.pwm_hz):
        return "The dead-man script runs. `fibi calibrate` tests the motors."


def _pin_release(pins: list[int], link: Link | None) -> str:
    if link:  # It would not have opened with a pinctrl that does not work.
        return f"The SSH session releases pins {','.join(map(str, pins))} if the daemon ends."
    return check_pin_release(pins)


def _is_another_node(camera: CameraSettings) -> bool:
    return camera.source == NONE or camera.source.startswith(TOPIC)


def _camera(settings: Settings, keep: Callable[[FrameEncoder], None]) -> str:
    """Check the frames. `keep` is handed their encoder, which then knows their size and lens."""
    camera, supervisor = settings["camera"], settings["supervisor"]
    keep(encoder := FrameEncoder(camera))
    if _is_another_node(camera):
        return "Frames come from another node, so they are not checked here."
    health = HealthMonitor(supervisor.watch, supervisor.fitted, supervisor.external, False)
    result: Future[float] = Future()

    def capture() -> None:
        try:
            with contextlib.closing(capture_frames(camera)) as source:
                times = []
                for _, picture in source:
                    times.append(time.monotonic())
                    health.on_frame(Frame(0.0, encoder.encode(picture)), times[-1])
                    if times[-1] - times[0] > supervisor.watch.camera_s + 0.5:
                        break
            result.set_result(times[-1])
        except FibiError as error:
            result.set_exception(error)

    (thread := Thread(target=capture, daemon=True)).start()
    thread.join(OPEN_TIMEOUT_S + 2 * camera.hang_s)
    if not result.done():
        raise FibiError("The camera does not respond. Reconnect its cable, and restart the Pi.")
    faults = health.faults(result.result())
    if "camera_dark" in faults:
        raise FibiError("Its frames are dark. Uncover the lens, or turn the lights on.")
    if "camera_frozen" in faults:
        raise FibiError("It repeats one frame. Restart the camera or its stream.")
    return "Live frames, {0.width} by {0.height}.".format(encoder.optics(0.0))


def _view(encoder: FrameEncoder, namespace: str, link: Link | None) -> str:
    """Check the view, once frames have come, since only then is the sensor in their mode."""
    camera, sensor = encoder.settings, None
    if link and camera.source == link.camera_url:
        sensor = view.find_sensor(link.run(*view.LIST_DEVICES))
    elif camera.source == PI or _is_another_node(camera):
        sensor = view.find_sensor(on_pi.run(*view.LIST_DEVICES)[1])
    if not sensor:
        return "Not checked, since `media-ctl` shows no Pi camera behind these frames."
    optics = (
        _optics_of_node(encoder, namespace) if _is_another_node(camera) else encoder.optics(0.0)
    )
    return view.check_view(sensor, optics)


def _optics_of_node(encoder: FrameEncoder, namespace: str) -> Optics:
    """Return the lens that Fibi would use for another node's frames."""
    _ros()
    from fibi_bringup.hardware.camera_node import published_optics

    source = encoder.settings.source
    optics = published_optics(source.removeprefix(TOPIC) if source != NONE else "", namespace)
    if not (optics and optics.width and optics.height):
        raise FibiError("No node publishes its camera_info. Start it: see docs/onboard.md.")
    if source == NONE:  # Nothing relays the frames, so the lens in the settings is not used.
        return optics
    encoder.source_optics = optics
    encoder.encode(np.zeros((optics.height, optics.width, 3), np.uint8))
    return encoder.optics(0.0)


def _model(settings: Settings) -> str:
    predictor, image = Predictor(settings["predictor"].model), np.full((120, 160, 3), 128, np.uint8)
    times = [time.perf_counter() for _ in range(3) if predictor.predict(0.0, image)]
    seconds = min(later - earlier for earlier, later in itertools.pairwise(times))
    if seconds > settings["supervisor"].watch.pilot_s / 2:
        raise FibiError(
            f"{seconds:.1f} s per frame is too slow for exploring. Run the models on a laptop: "
            "docs/split.md."
        )
    return f"{1000 * seconds:.1f} ms a frame."


def _for_a_while(period_s: float) -> Iterator[None]:
    for _ in range(round(_LISTEN_S / period_s)):
        yield
        time.sleep(period_s)
