"""A node that cannot keep up with the camera drops frames, and says so."""

import sys
import threading
from dataclasses import dataclass

import numpy as np
import pytest
from support.programs import Program, wait_for
from support.supervised import LIT

pytest.importorskip("rclpy", reason="needs ROS 2, which PyPI has only for Linux x86-64")

from fibi_core.messages import topics
from fibi_core.ros.frames import FrameNode
from fibi_core.ros.host import Host
from fibi_core.signals import Frame, Health


@dataclass(frozen=True)
class NoSettings:
    pass


class SlowNode(FrameNode):
    name, schema = "slow", NoSettings

    def build(self, settings):
        self.go_on, self.asked, self.stamps = threading.Event(), [], []
        super().build(settings)

    def due(self, stamp):
        self.asked.append(stamp)
        return stamp > 0

    def process(self, stamp, image):
        self.stamps.append(stamp)
        self.go_on.wait()


def test_a_busy_node_goes_on_to_the_newest_frame_and_warns_for_five_seconds(domain):
    with Host([]) as host:
        node = SlowNode(host)
        publish = node.publisher(topics.CAMERA)
        publish(Frame(1.0, LIT))
        wait_for(lambda: node.stamps)
        for stamp in (2.0, 3.0, 4.0, 5.0):
            publish(Frame(stamp, LIT))
        node.go_on.set()
        wait_for(lambda: len(node.stamps) == 2)
        assert node.stamps == [1.0, 5.0]
        warnings = [node.warning() for _ in range(6)]
    assert all("dropped 3 of the last 5 frames" in each for each in warnings[:5])
    assert not warnings[5]


def test_a_frame_that_is_not_due_is_neither_decoded_nor_counted_as_dropped(domain):
    with Host([]) as host:
        node = SlowNode(host)
        node.publisher(topics.CAMERA)(Frame(0.0, b"no picture"))
        wait_for(lambda: node.asked)
    assert (node.stamps, node.fault, node.warning()) == ([], "", "")


def test_a_warning_has_its_own_level_in_diagnostics_and_a_fault_outranks_it(domain):
    slow = Health("/predictor", "", {}, "Too slow.")
    message = topics.DIAGNOSTICS.to_message(slow, 1.0)
    assert message.status[0].level == message.status[0].WARN
    assert topics.DIAGNOSTICS.unpack(message) == slow
    message = topics.DIAGNOSTICS.to_message(slow._replace(fault="It broke."), 1.0)
    assert topics.DIAGNOSTICS.unpack(message) == Health("/predictor", "It broke.", {})


def test_the_blimp_imports_no_onnx_runtime_and_nothing_of_the_ground_station(domain):
    script = """import runpy, sys
from fibi_core.ros.host import Host
Host.run = lambda _: print("Imported:", *sys.modules, "The end.")
runpy.run_module("fibi_bringup")"""
    program = Program(sys.executable, "-c", script, "fly", "--profile", "zero-w")
    wait_for(lambda: "The end." in program.output)
    program.ctrl_c()
    imported = set(program.output.split())
    assert "fibi_control.nodes.motors" in imported
    assert not imported & {"onnxruntime", "aiohttp", "numba", "torch", "fibi_sim", "fibi_cockpit"}
    assert "numpy.random" not in imported or np.__version__ < "2"  # It takes 5 MB.
