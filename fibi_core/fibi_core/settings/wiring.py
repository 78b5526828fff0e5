"""Says where the parts are connected. See config/wiring.yaml."""

from __future__ import annotations

import re
from dataclasses import asdict, dataclass

from fibi_core.errors import FibiError
from fibi_core.settings.schema import within

MOTORS = ("left", "right", "vertical", "sideways")
"""Every motor that a blimp may have. The last is optional."""

EXTERNAL_PILOT = "external"
"""The value of the setting `pilot` that leaves the piloting to a user's own node."""

_TOPIC_NAME = re.compile(r"/?[A-Za-z]\w{0,60}(/[A-Za-z]\w{0,60}){0,7}", re.ASCII)
_MAX_TOPIC_CHARACTERS = 120
_NOT_WIRED = 0
_FIRST_FREE_PIN = 4


@dataclass(frozen=True)
class Pins:
    # 0 and 1 belong to the HAT EEPROM, and 2 and 3 to I2C.
    down_trigger: int = within(4, 27)
    down_echo: int = within(4, 27)
    front_trigger: int = within(4, 27)
    front_echo: int = within(4, 27)
    left_a: int = within(4, 27)
    left_b: int = within(4, 27)
    right_a: int = within(4, 27)
    right_b: int = within(4, 27)
    vertical_a: int = within(4, 27)
    vertical_b: int = within(4, 27)
    sideways_a: int = within(_NOT_WIRED, 27)
    sideways_b: int = within(_NOT_WIRED, 27)

    def __post_init__(self) -> None:
        sideways = self.sideways_a, self.sideways_b
        if any(sideways) and min(sideways) < _FIRST_FREE_PIN:
            raise FibiError(
                f"pins.sideways_a and pins.sideways_b must both be from {_FIRST_FREE_PIN} to 27, "
                f"or both be {_NOT_WIRED} if there is no such motor."
            )
        users: dict[int, str] = {}
        for name, pin in asdict(self).items():
            if pin != _NOT_WIRED and users.setdefault(pin, name) != name:
                raise FibiError(f"pins.{users[pin]} and pins.{name} are both {pin}. Change one.")

    def sonar(self, name: str) -> tuple[int, int]:
        """Return the pins of a sonar's trigger and echo."""
        return getattr(self, f"{name}_trigger"), getattr(self, f"{name}_echo")

    @property
    def wired_motors(self) -> list[str]:
        """Return the names of the motors that have pins."""
        return [motor for motor in MOTORS if getattr(self, f"{motor}_a") != _NOT_WIRED]

    @property
    def motors(self) -> list[int]:
        """Return the pins of inputs a and b of each motor in turn."""
        return [getattr(self, f"{motor}_{side}") for motor in self.wired_motors for side in "ab"]


@dataclass(frozen=True)
class External:
    """Names the topic of each sensor that a user's own node publishes. "" is Fibi's own driver."""

    front_sonar: str
    down_sonar: str
    imu: str
    battery: str
    use_stamps: bool

    def __post_init__(self) -> None:
        users: dict[str, str] = {}
        for sensor, topic in self.sources.items():
            if len(topic) > _MAX_TOPIC_CHARACTERS or not _TOPIC_NAME.fullmatch(topic):
                raise FibiError(
                    f"external.{sensor} is not a valid topic name. Give one such as tof/range, of up to "
                    f"{_MAX_TOPIC_CHARACTERS} letters, digits, _ and /."
                )
            if (first := users.setdefault(topic.lstrip("/"), sensor)) != sensor:
                raise FibiError(f"external.{first} and external.{sensor} are both {topic}.")

    @property
    def sources(self) -> dict[str, str]:
        """The topic of each sensor that is external."""
        return {name: value for name, value in vars(self).items() if value and type(value) is str}


@dataclass(frozen=True)
class I2c:
    bus: int = within(0, 31)
    imu_address: int = within(0x08, 0x77)
    battery_address: int = within(0x08, 0x77)
