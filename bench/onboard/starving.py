"""Starves the exploring graph of CPU, in steps, and measures what it sheds and what it keeps.

On a Zero W, perception is most of the load. To make it so on a fast processor too, the graph runs
the large models here, on OpenCV. It has one core, and is paused for a part of every 40 ms.
"""

import contextlib
import itertools
import os
import statistics
import threading
import time

import graph
import processes
from std_srvs.srv import SetBool
from support.outsider import Outsider

from fibi_core.messages import topics
from fibi_core.messages.conversions import seconds

_LARGE_MODELS = "--model=resnet18", "--ros-args", "-p", "predictor:motion:=dense"
_CORES = sorted(os.sched_getaffinity(0))
_SLICE_S = 0.04
_STEP_S = 15.0
_STOP_GIVEN_S = 5.0


def starve(shares):
    """Yield a result for each share of the core, and try the emergency stop at each."""
    one_core = "taskset", "--cpu-list", str(_CORES[0])
    with (
        graph.started(*_LARGE_MODELS, tool=one_core, fibi=graph.AS_ON_ARMV6) as flying,
        Outsider() as outsider,
    ):
        thrusts = outsider.listen(topics.THRUST.message, topics.THRUST.name)
        reports = outsider.listen(topics.DIAGNOSTICS.message, topics.DIAGNOSTICS.name)
        predictions = outsider.listen(topics.COLLISION.message, topics.COLLISION.name)
        stop = outsider.node.create_client(SetBool, topics.ESTOP)
        for share in shares:
            flying.explore(outsider)
            with _limited(flying.process, share):
                for heard in (thrusts, reports, predictions):
                    heard.clear()
                with graph.watching(flying) as flown:
                    used_share = flying.process.cpu_percent(_STEP_S) / 100
                stamps = [seconds(thrust.header.stamp) for thrust in thrusts] + [time.time()]
                statuses = [report.status[0] for report in reports]
                result = {
                    "share_of_core": share,
                    "used_share": used_share,
                    "frame_ms": statistics.median(_figures(statuses, "/predictor", "inference_ms")),
                    "least_speed_share": min(_figures(statuses, "/supervisor", "speed_share")),
                    "predictions_hz": len(predictions) / flown["duration_s"],
                    "longest_thrust_gap_s": max(b - a for a, b in itertools.pairwise(stamps)),
                    "dead_man_stopped_it": any("dead-man" in line for line in flown["log"]),
                    "failsafes": flown["failsafes"],
                    "warnings": {s.name: s.message for s in statuses if s.level == s.WARN},
                    "stop_s": _time_to_stop(stop),
                }
            yield result
            outsider.call(SetBool, topics.ESTOP, data=False)


def _figures(statuses, node, key):
    """List the values of one figure in `diagnostics`."""
    pairs = (pair for status in statuses if status.name == node for pair in status.values)
    return [float(pair.value) for pair in pairs if pair.key == key]


def _time_to_stop(client):
    """Return the seconds from asking for the stop to its answer, which comes once the pins are off."""
    began, answer = time.monotonic(), client.call_async(SetBool.Request(data=True))
    while not answer.done() or any(processes.board_state()["duties"]):
        if time.monotonic() - began > _STOP_GIVEN_S:
            return None
        time.sleep(0.01)
    return time.monotonic() - began


@contextlib.contextmanager
def _limited(process, share):
    done = threading.Event()

    def pause_often():
        os.sched_setaffinity(0, _CORES[-1:])  # On the graph's core, it would pause the graph late.
        while not done.wait(share * _SLICE_S):
            process.suspend()
            time.sleep((1 - share) * _SLICE_S)
            process.resume()

    (thread := threading.Thread(target=pause_often)).start()
    try:
        yield
    finally:
        done.set()
        thread.join()
