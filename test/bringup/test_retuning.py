"""Parameters that were changed in flight reach a replay's nodes, wherever those run."""

import sys
import threading
from dataclasses import dataclass

import pytest
from support.programs import wait_for

pytest.importorskip("rclpy", reason="needs ROS 2, which PyPI has only for Linux x86-64")

from rcl_interfaces.srv import GetParameters
from rclpy.parameter import Parameter

from fibi_bringup.replay.retuning import Retuning
from fibi_control.nodes.controller import ControllerNode
from fibi_core.bags.reader import Bag
from fibi_core.ros.host import Host
from fibi_core.ros.node import FibiNode
from fibi_core.ros.recording import Recording

ROLES = {"/thrust": "thrust"}


@dataclass(frozen=True)
class NoSettings:
    pass


class Bystander(FibiNode):
    name, schema = "bystander", NoSettings

    def build(self, settings):
        pass


@pytest.fixture
def bag(domain, tmp_path):
    """A recording that was started in flight, after a gain had been changed."""
    with Host([]) as host:
        controller = ControllerNode(host)
        controller.set_parameters([Parameter("height.kd", value=1.25)])
        (ended := threading.Event()).set()
        Recording(controller, tmp_path / "bag", "").write(ended)
    with Bag(tmp_path / "bag") as opened:
        yield opened


def test_a_gain_set_before_the_recording_began_is_played_and_a_new_lap_undoes_it(bag):
    with Host([]) as host:
        controller = ControllerNode(host, namespace="replay")
        first = controller.parameters.settings.height.kd
        retuning = Retuning(Bystander(host, namespace="replay"), bag, ROLES, [])
        for into_s, gain in ((-1, first), (1, 1.25), (-1, first)):
            retuning.advance_to(bag.start_s + into_s)
            assert controller.parameters.settings.height.kd == gain


def test_a_node_in_another_process_is_set_through_its_service(bag, start, outsider):
    def gain():
        answer = outsider.call(
            GetParameters, "/replay/controller/get_parameters", names=["height.kd"]
        )
        return answer.values[0].double_value

    main = "from fibi_control.nodes.controller import main; main()"
    start(sys.executable, "-c", main, "--ros-args", "-r", "__ns:=/replay")
    with Host([]) as host:
        player = Bystander(host, namespace="replay")
        retuning = Retuning(player, bag, ROLES, [])
        wait_for(lambda: "controller" in player.get_node_names() and retuning.ready())
        retuning.advance_to(bag.start_s + 1)
        wait_for(lambda: gain() == 1.25)
