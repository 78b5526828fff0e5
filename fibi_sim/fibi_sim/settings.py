"""Types and bounds the simulator's settings, whose values are in config/simulator.yaml."""

from __future__ import annotations

from dataclasses import dataclass

from fibi_core.errors import FibiError
from fibi_core.optics import lens
from fibi_core.optics.calibration_file import path_of_url, read_calibration
from fibi_core.reporting.omissions import remark
from fibi_core.settings.body import Body, Fitted
from fibi_core.settings.schema import one_of, within
from fibi_core.settings.wiring import External
from fibi_core.signals import MAX_SEED, Optics
from fibi_sensors.camera import LensSettings
from fibi_sim.vehicle.mocap import MocapSettings

_CHOICES = "auto", "standard", "rough"


@dataclass(frozen=True)
class Parts:
    """Says which parts of the rough flight apply. `auto` follows the setting `conditions`."""

    look: str = one_of(*_CHOICES)
    rooms: str = one_of(*_CHOICES)
    air: str = one_of(*_CHOICES)
    trim: str = one_of(*_CHOICES)
    dead_band: str = one_of(*_CHOICES)
    start: str = one_of(*_CHOICES)
    lens: str = one_of(*_CHOICES)
    stamps: str = one_of(*_CHOICES)
    ghosts: str = one_of(*_CHOICES)
    computing: str = one_of(*_CHOICES)

    def rough(self, conditions: str) -> set[str]:
        """Return the names of the parts that are rough under those conditions."""
        chosen = {"rough", "auto"} if conditions == "rough" else {"rough"}
        return {name for name, choice in vars(self).items() if choice in chosen}


@dataclass(frozen=True)
class SimulatorSettings:
    body: Body
    fitted: Fitted
    external: External
    mocap: MocapSettings
    parts: Parts
    lens: LensSettings
    camera_info_url: str
    carried: bool
    tags: bool
    map: str
    conditions: str = one_of("standard", "rough")
    look: str = one_of("standard", "carnival", "dusk")
    seed: int = within(0, MAX_SEED)
    restart: int = within(0, MAX_SEED)
    people: int = within(0, 8)
    walk_mps: float = within(0.05, 1.0)
    least_walk_share: float = within(0.1, 1.0)
    markers: int = within(0, 2)
    duration_s: float = within(0.0, 1e7)
    physics_hz: float = within(40.0, 1000.0)
    imu_hz: float = within(10.0, 200.0)
    sonar_hz: float = within(1.0, 16.0)
    camera_hz: float = within(0.0, 30.0)
    camera_delay_s: float = within(0.0, 1.0)
    camera_width_px: int = within(32, 1280)
    draught_mps: float = within(0.0, 0.5)
    mismatch: float = within(0.0, 0.5)
    rough_prediction_s: float = within(0.0, 2.0)

    def stated_optics(self) -> Optics | None:
        """Return the lens that the camera's driver would publish, or None if the user states none."""
        width = self.camera_width_px
        if self.camera_info_url:
            try:
                optics = read_calibration(path_of_url(self.camera_info_url))
                return lens.resized(optics, (max(width * optics.height // optics.width, 1), width))
            except FibiError as error:  # One settings file may serve both the blimp and a laptop.
                remark(f"The simulator ignored camera_info_url. {error}")
        return self.lens.optics(width, width * 3 // 4)
