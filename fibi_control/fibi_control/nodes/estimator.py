"""Takes the sensors, `ground_velocity` and thrust, and publishes `odom`, its status and `bump`."""

from __future__ import annotations

from fibi_control.estimation.estimator import Estimator, EstimatorSettings
from fibi_core.messages import topics
from fibi_core.ros.node import FibiNode
from fibi_core.signals import ImuSample


class EstimatorNode(FibiNode[EstimatorSettings]):
    name, schema = "estimator", EstimatorSettings

    def build(self, settings: EstimatorSettings) -> None:
        self._estimator = self.parameters.followed_by(Estimator(settings))
        self._publish_state = self.publisher(topics.ODOM)
        self._publish_status = self.publisher(topics.ESTIMATOR_STATUS)
        self._publish_bump = self.publisher(topics.BUMP)
        self._publish_origin = self.publisher(topics.EXTERNAL_ORIGIN)
        self.subscribe(topics.IMU, self._on_imu)
        self.subscribe(topics.SONAR_DOWN, self._estimator.on_down)
        self.subscribe(topics.CAMERA, self._estimator.on_frame)
        self.subscribe(topics.GROUND_VELOCITY, self._estimator.on_ground_velocity)
        self.subscribe(topics.EXTERNAL_POSE, self._estimator.on_external_pose)
        self.subscribe(topics.THRUST, self._estimator.on_thrust)

    def figures(self) -> dict[str, float]:
        height, level = self._estimator.height, self._estimator.level
        return {
            "height_m": height.height_m,
            "surface_below_m": height.surface_m,
            "draught_mps": abs(level.wind),
            "thrust_gain": level.thrust_gain,
        }

    def _on_imu(self, sample: ImuSample) -> None:
        state, bump = self._estimator.on_imu(sample)
        if status := self._estimator.status():
            self._publish_status(status)
        if origin := self._estimator.external_origin():
            self._publish_origin(origin)
        if bump:
            self._publish_bump(bump)
        if state:
            self._publish_state(state)


main = EstimatorNode.main
