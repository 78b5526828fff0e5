"""Lists and injects faults. A fault lasts until it is cleared."""

from __future__ import annotations

import math
from random import Random

from fibi_core.geometry import GRAVITY, rotation, to_body
from fibi_core.settings.body import Body
from fibi_core.settings.wiring import MOTORS
from fibi_core.signals import ImuSample, Thrust

BLIMP_FAULTS = {
    "down_no_echo": "the down sonar hears nothing, and answers with 38 ms pulses",
    "down_touching": "something covers the down sonar",
    "down_near": "a hand or a loose wire is 0.3 m under the down sonar",
    "down_frozen": "the down sonar repeats its last range",
    "down_noisy": "motor noise makes 60% of the down sonar's ranges too short",
    "down_garbled": "noise makes every range of the down sonar too short",
    "front_near": "something is held 0.5 m in front",
    "front_touching": "something covers the front sonar",
    "front_frozen": "the front sonar repeats a range of 3 m",
    "imu_upside_down": "the IMU is mounted upside down",
    "imu_on_its_side": "the IMU is mounted on its side",
    "imu_tilted": "the IMU is mounted 15° off level",
    "imu_backwards": "the IMU is mounted facing backwards",
    "gyro_biased": "the gyro reads 0.3 rad/s too far left",
    "gyro_dead": "the gyro reads no turn",
    "slow_spin": "until its motors start, the blimp turns at 0.1 rad/s",
    "left_reversed": "the left motor's wires are swapped",
    "right_reversed": "the right motor's wires are swapped",
    "vertical_reversed": "the vertical motor's wires are swapped",
    "sides_swapped": "the left and right motors' pins are swapped",
    "left_dead": "the left motor does not turn",
    "right_dead": "the right motor does not turn",
    "vertical_dead": "the vertical motor does not turn",
    "heavy": "the blimp is 5 g heavy",
    "light": "the blimp is 3 g light",
    "helium_leak": "the blimp loses 3 g of lift a minute",
}
"""The simulator itself acts these out, on the virtual board and in lock-step alike."""

FAULTS = {
    "daemon_down": "pigpiod ends, and forgets its scripts and handles",
    "down_silent": "the down sonar is unplugged",
    "down_stuck": "the down sonar's echo pin stays high",
    "front_silent": "the front sonar is unplugged",
    "slow_clones": "with no echo, the sonars stay high for 200 ms",
    "missing_edges": "every seventh edge report is lost",
    "late_reports": "edge reports come in bursts, up to 200 ms late",
    "i2c_errors": "every fifth I2C transfer fails",
    "imu_unplugged": "the IMU does not answer",
    "imu_brownout": "the IMU resets, once",
    "imu_clone": "the IMU is an MPU-6500",
    "battery_low": "the battery is nearly empty",
    "battery_unplugged": "there is no INA219",
    "camera_hang": "streams that are open, or are opened now, stop and never recover",
    "camera_frozen": "the camera repeats its last frame",
    "camera_dark": "the lens is covered",
    "worn_motors": "the motors need 25% duty to start, and the right one is weak",
    "sideways_reversed": "the sideways motor, if there is one, has its wires swapped",
    "sideways_dead": "the sideways motor, if there is one, does not turn",
    **BLIMP_FAULTS,
}
"""The virtual board has all of these."""

_FIXED_RANGES_M = {
    "down_no_echo": math.inf,
    "down_touching": -math.inf,
    "down_near": 0.3,
    "front_near": 0.5,
    "front_touching": -math.inf,
    "front_frozen": 3.0,
}
_NEAR_NOISE_M = 0.003
_CUT_SHARES = {"down_noisy": 0.6, "down_garbled": 1.0}
_SHORTEST_CUT_M = 0.1
_MOUNTINGS = {
    "imu_upside_down": rotation(math.pi, 0.0, 0.0),
    "imu_on_its_side": rotation(math.pi / 2, 0.0, 0.0),
    "imu_tilted": rotation(0.0, math.radians(15), 0.0),
    "imu_backwards": rotation(0.0, 0.0, math.pi),
}
_GYRO_BIAS_RADPS = 0.3
_SPIN_RADPS = 0.1
_EXTRA_MASS_KG = {"heavy": 0.005, "light": -0.003}
_LEAK_KGPS = 0.003 / 60


class Faults:
    """Distorts what a healthy blimp would sense and do, by the faults named in `active`."""

    def __init__(self, rng: Random) -> None:
        self.active: set[str] = set()
        self._rng = rng
        self._last_down_m = math.inf
        self._leaked_kg = 0.0

    @property
    def spin_radps(self) -> float:
        return _SPIN_RADPS * ("slow_spin" in self.active)

    def range_m(self, sonar: str, true_m: float) -> float:
        ours = sorted(name for name in self.active if name.startswith(sonar))
        if sonar == "down" and ("down_frozen" not in ours or self._last_down_m == math.inf):
            self._last_down_m = true_m
        range_m = self._last_down_m if sonar == "down" else true_m
        for name in ours:
            range_m = _FIXED_RANGES_M.get(name, range_m)
            if name.endswith("near"):
                range_m += self._rng.gauss(0.0, _NEAR_NOISE_M)
            cut_share = _CUT_SHARES.get(name, 0)
            if _SHORTEST_CUT_M < range_m < math.inf and self._rng.random() < cut_share:
                range_m = self._rng.uniform(_SHORTEST_CUT_M, range_m)
        return range_m

    def imu(self, sample: ImuSample) -> ImuSample:
        stamp, gyro, accel = sample
        for name in sorted(self.active & _MOUNTINGS.keys()):
            gyro, accel = to_body(_MOUNTINGS[name], gyro), to_body(_MOUNTINGS[name], accel)
        roll_rate, pitch_rate, turn_rate = gyro
        turn_rate += _GYRO_BIAS_RADPS * ("gyro_biased" in self.active)
        turn_rate *= "gyro_dead" not in self.active
        return ImuSample(stamp, (roll_rate, pitch_rate, turn_rate), accel)

    def thrust(self, thrust: Thrust, body: Body) -> Thrust:
        """Return the push that the motors really give. A propeller is weaker run backwards."""
        shares = {name: getattr(thrust, name) for name in MOTORS}
        if "sides_swapped" in self.active:
            shares |= {"left": thrust.right, "right": thrust.left}
        for name, share in shares.items():
            if f"{name}_reversed" in self.active:
                share *= -body.reverse_share if share > 0 else -1 / body.reverse_share
            shares[name] = share * (f"{name}_dead" not in self.active)
        return thrust._replace(**shares)

    def extra_weight_n(self, dt: float) -> float:
        """Let any leak run for `dt`, and return what the faults add to the blimp's weight."""
        self._leaked_kg = self._leaked_kg + _LEAK_KGPS * dt if "helium_leak" in self.active else 0.0
        added_kg = sum(_EXTRA_MASS_KG.get(name, 0) for name in self.active)
        return GRAVITY * (self._leaked_kg + added_kg)
