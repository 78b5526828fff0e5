"""Derives a blimp's lift budget and its `body` from the size of its envelope and a weighing."""

from __future__ import annotations

import dataclasses
import math
from typing import NamedTuple

from fibi_core.errors import FibiError
from fibi_core.settings.body import Body, shipped_body

_AIR_KGPM3 = 1.204  # At sea level and 20 °C.
_HELIUM_OVER_AIR = 4.003 / 28.965  # Their molar masses.
_AIR_THINS_IN_M = 8400.0  # By a factor of e.
_SEAM_M = 0.01  # The rim of a foil balloon, which holds no gas.
# Two discs that are joined at the rim fill to a known shape, the "Mylar balloon" of geometry. These
# are its radius and its height, for discs of radius 1.
_FULL_RADIUS = 0.7627
_FULL_HEIGHT = 0.9139
_GONDOLA_DEPTH_M = 0.045  # From the envelope's skin to the sensors.
_HEAVY_KG = 0.0003  # So that it comes down when the motors stop.

LEAST_BALLAST_SHARE = 0.05
"""With less of its lift in ballast, a blimp cannot be trimmed after a day or two of leakage."""


class Envelope(NamedTuple):
    """Holds the size of a full envelope."""

    diameter_m: float
    height_m: float
    volume_m3: float

    @classmethod
    def from_flat(cls, flat_m: float) -> Envelope:
        """Return a round foil balloon that is `flat_m` across before it is filled."""
        disc_m = flat_m / 2 - _SEAM_M
        radius_m = _FULL_RADIUS * disc_m
        volume_m3 = 2 / 3 * math.pi * disc_m * radius_m**2
        return cls(2 * (radius_m + _SEAM_M), _FULL_HEIGHT * disc_m, volume_m3)

    @classmethod
    def from_full(cls, diameter_m: float, height_m: float) -> Envelope:
        """Return a smooth spheroid. A wrinkled envelope of that size holds less."""
        return cls(diameter_m, height_m, math.pi / 6 * diameter_m**2 * height_m)


class Gas(NamedTuple):
    helium_share: float
    altitude_m: float

    @property
    def air_kgpm3(self) -> float:
        return _AIR_KGPM3 * math.exp(-self.altitude_m / _AIR_THINS_IN_M)

    @property
    def lift_kgpm3(self) -> float:
        return self.air_kgpm3 * self.helium_share * (1 - _HELIUM_OVER_AIR)


class Budget(NamedTuple):
    """Holds what the gas lifts, and what it has to carry."""

    lift_kg: float
    envelope_kg: float
    gondola_kg: float

    @property
    def ballast_kg(self) -> float:
        return self.lift_kg + _HEAVY_KG - self.envelope_kg - self.gondola_kg


def derive_body(envelope: Envelope, gas: Gas, budget: Budget) -> Body:
    """Return the body once it is ballasted, with the shipped one's motors.

    Its size and its masses are calculated. What the air does to it is the shipped body's, which was
    measured, scaled to its volume.
    """
    if budget.ballast_kg < 0:
        raise FibiError(
            f"It would not float: the gas lifts {1000 * budget.lift_kg:.1f} g, and the envelope and "
            f"the gondola weigh {1000 * (budget.envelope_kg + budget.gondola_kg):.1f} g. "
            "Use a larger envelope, purer helium or lighter parts."
        )
    known = shipped_body()
    air_kg = gas.air_kgpm3 * envelope.volume_m3  # What floats has the mass of the air it displaces.
    mass_ratio = air_kg / known.mass_kg
    size_ratio = (envelope.volume_m3 / (known.mass_kg / _AIR_KGPM3)) ** (1 / 3)
    gondola_drop_m = envelope.height_m / 2 + _GONDOLA_DEPTH_M
    return dataclasses.replace(
        known,
        diameter_m=envelope.diameter_m,
        height_m=envelope.height_m,
        gondola_drop_m=gondola_drop_m,
        gravity_drop_m=gondola_drop_m * (budget.gondola_kg + budget.ballast_kg) / air_kg,
        mass_kg=air_kg + _HEAVY_KG,
        added_mass_level_kg=known.added_mass_level_kg * mass_ratio,
        added_mass_vertical_kg=known.added_mass_vertical_kg * mass_ratio,
        inertia_kgm2=known.inertia_kgm2 * mass_ratio * size_ratio**2,
        drag_level_nspm=known.drag_level_nspm * size_ratio**2,
        drag_vertical_nspm=known.drag_vertical_nspm * size_ratio**2,
        drag_angular_nms=known.drag_angular_nms * size_ratio**4,
    )
