"""Carries a camera along a set path through a simulated home, and feeds a localiser."""

import cmath
import functools
import math

import numpy as np

from fibi_core.geometry import rotation
from fibi_core.media.images import decode
from fibi_core.places import ExternalOrigin
from fibi_core.settings.schema import load
from fibi_core.signals import FlightState, Frame, Mode, Prediction, State
from fibi_perception.places.localiser import Localiser, PlacesSettings
from fibi_perception.places.look import look_at
from fibi_perception.places.pose_filter import Pose2D
from fibi_perception.places.views import HEADINGS_RAD
from fibi_sim.world.proximity import STANDARD_HULL, Oracle
from support import tags

HEIGHT_M = 1.2
STEP_S = 1.0


@functools.cache
def home(seed, with_tags=False):
    return tags.simulator(seed, tags=with_tags)


def open_spot(simulated):
    """Return the reachable point with the most reachable points around it."""
    points = simulated.reachable[:, 0] + 1j * simulated.reachable[:, 1]
    some = points[:: max(len(points) // 200, 1)]
    return complex(some[(abs(some[:, None] - points) < 1.5).sum(axis=1).argmax()])


def lap(middle, radius_m=0.5, steps=20):
    """Return the poses of one circle, facing along it."""
    angles = np.linspace(0, math.tau, steps, endpoint=False).tolist()
    return [Pose2D(middle + cmath.rect(radius_m, a), a + math.pi / 2) for a in angles]


def state(stamp, pose):
    position = pose.position.real, pose.position.imag, HEIGHT_M
    return State(stamp, position, 0.0, 0.0, pose.yaw_rad, (0, 0, 0), (0, 0, 0))


def photo(simulated, pose, stamp=0.0):
    """Return the frame from a pose, and its true clearances."""
    position, attitude = state(0.0, pose).position, rotation(0.0, 0.0, pose.yaw_rad)
    simulated.camera.reset_exposure()
    oracle = Oracle(simulated.world.solids, STANDARD_HULL, HEADINGS_RAD)
    clearance_m = tuple(oracle.clearance_m(position, attitude).tolist())
    seen = Prediction(stamp, tuple(HEADINGS_RAD.tolist()), (0.0,) * len(clearance_m), clearance_m)
    return Frame(stamp, simulated.photograph_from(position, attitude, 0.0)), seen


def look(simulated, pose):
    frame, seen = photo(simulated, pose)
    return look_at(decode(frame.jpeg, ""), simulated.camera_info(), state(0.0, pose), seen, 0.17)


class Tour:
    """Its odometry starts at the origin, and drifts by a step's `slip` at every step.

    `tracker` is where the frame of an external pose lies in the home, if there is one.
    """

    def __init__(self, simulated, slip=Pose2D(), tracker=None, **settings):  # noqa: B008
        self.simulated, self.slip, self.tracker = simulated, slip, tracker
        self.localiser = Localiser(load(PlacesSettings, "places", settings))
        self.localiser.on_optics(simulated.camera_info())
        self.localiser.on_flight(FlightState(Mode.EXPLORE, "pilot"))
        self.stamp, self.odom, self.truth = 0.0, Pose2D(), None
        self.fix = self.floor_map = None

    def fly(self, poses):
        for pose in poses:
            if self.truth:
                moved = self.odom.then(self.truth.to(pose))
                self.odom = Pose2D(moved[0] + self.slip[0], moved[1] + self.slip[1])
            self.stamp, self.truth = self.stamp + STEP_S, pose
            frame, seen = photo(self.simulated, pose, self.stamp)
            for stamp in (self.stamp - 0.05, self.stamp):
                self.localiser.poses.add(state(stamp, self.odom))
            if self.tracker:
                origin, yaw_rad = self.odom.then(pose.to(self.tracker))
                self.localiser.on_external_origin(
                    ExternalOrigin(self.stamp, origin.real, origin.imag, yaw_rad)
                )
            self.localiser.on_frame(frame)
            self.fix, floor_map = self.localiser.on_prediction(seen)
            self.floor_map = floor_map or self.floor_map
        return self

    def error_m(self, name, true_position):
        """Return how far a place is from where the blimp would look for it."""
        believed = self.odom.inverse().point(self.fix.to_odom(self.fix.place(name).position))
        return abs(self.truth.point(believed) - true_position)
