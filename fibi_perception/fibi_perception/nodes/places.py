"""Takes frames, `collision` and `odom`, and publishes `map` and `map_fix`."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial

from fibi_core.errors import FibiError
from fibi_core.messages import topics
from fibi_core.ros.expendable import ExpendableNode
from fibi_core.ros.node import Delivery
from fibi_core.signals import Prediction
from fibi_perception.places.localiser import Localiser, PlacesSettings


class PlacesNode(ExpendableNode[PlacesSettings]):
    name, schema = "places", PlacesSettings
    hang_s = 10  # A slow card takes seconds to save a large map.

    def build(self, settings: PlacesSettings) -> None:
        self._localiser = localiser = Localiser(settings)
        self._publish_fix = self.publisher(topics.MAP_FIX)
        self._publish_map = self.publisher(topics.MAP)
        self.subscribe(topics.ODOM, localiser.poses.add, delivery=Delivery.INLINE)
        self.subscribe(topics.CAMERA, localiser.on_frame, delivery=Delivery.INLINE)
        self.subscribe(topics.CAMERA_INFO, localiser.on_optics, delivery=Delivery.LAZY)
        self.subscribe(topics.EXTERNAL_ORIGIN, localiser.on_external_origin)
        self.subscribe(topics.FLIGHT_STATE, localiser.on_flight, delivery=Delivery.LAZY)
        self.subscribe(topics.NAME_PLACE, partial(self._attempt, localiser.name_place))
        self.subscribe(topics.FORGET_PLACE, partial(self._attempt, localiser.forget_place))
        self.subscribe(
            topics.COLLISION, self.newest_only(self._on_prediction), delivery=Delivery.INLINE
        )

    def close(self) -> None:
        self._attempt(self._localiser.save)

    def figures(self) -> dict[str, float]:
        atlas, recogniser = self._localiser.atlas, self._localiser.recogniser
        return {"keyframes": len(atlas.keyframes), "recognised": recogniser.recognised}

    def _attempt(self, action: Callable[..., None], *arguments: str) -> None:
        """Log a bad name or a full disk, which is no reason to stop flying."""
        try:
            action(*arguments)
        except FibiError as error:
            self.get_logger().warning(str(error))

    def _on_prediction(self, prediction: Prediction) -> None:
        if update := self._localiser.on_prediction(prediction):
            if update.floor_map:
                self._publish_map(update.floor_map)
            self._publish_fix(update.fix)
            if self._localiser.save_is_due:
                self._attempt(self._localiser.save)


main = PlacesNode.main
