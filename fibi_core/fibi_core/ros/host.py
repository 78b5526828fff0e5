"""The process that nodes live in, alone or composed.

The callbacks of the nodes that fly come from three places: rclpy's executor, periodic jobs, and
drivers' own threads. They all take turns under one lock, so node code never needs another. Nodes
that flight can do without stay outside that lock: see `ExpendableNode`.
"""

from __future__ import annotations

import atexit
import contextlib
import gc
import heapq
import signal
import sys
import threading
import time
from collections import deque
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from rclpy.executors import SingleThreadedExecutor
from rclpy.service import Service

from fibi_core.reporting.console import never_blocking
from fibi_core.ros.channel import Channel
from fibi_core.ros.dds import ros_context
from fibi_core.ros.worker import Worker

FAIL_FAST = "FIBI_FAIL_FAST"
"""The environment variable by which a launch file tells its nodes that nothing is flying."""

_CATCH_UP_S = 0.5  # A job that is later than this skips what it missed.
_MAX_SLEEP_S = 0.25
_JOIN_TIMEOUT_S = 3.0


class CallbackLock:
    """A lock that, before it is released, delivers whatever was published while it was held.

    A callback thus always runs to its end before the next one starts, as under an executor.
    """

    def __init__(self, fail: Callable[[BaseException], None]) -> None:
        self._fail = fail
        self.deliveries: deque[tuple[Callable[[Any], None], Any]] = deque()
        self._lock = threading.RLock()
        self._depth = 0

    def __enter__(self) -> None:
        self._lock.acquire()
        self._depth += 1

    def __exit__(self, *_: object) -> None:
        try:
            while self._depth == 1 and self.deliveries:
                callback, value = self.deliveries.popleft()
                callback(value)
        except Exception as error:  # It is no fault of the publisher, whose thread this is.
            self._fail(error)
        finally:
            self._depth -= 1
            self._lock.release()


class _Timer(NamedTuple):
    """A periodic job. Timers sort by when they are due, and then by their order of creation."""

    due_s: float
    order: int
    period_s: float
    job: Callable[[], None]


class _FilteredExecutor(SingleThreadedExecutor):
    """Serves either the services of the nodes or all the rest.

    rclpy rebuilds its wait set at every wake, so each node's eight or so services add to the cost
    of every message: with four nodes, 3.7 M instructions on one executor, and 3.1 M on two
    (bench/executor.py). An emergency stop would also queue behind messages.
    """

    def __init__(self, host: Host, services: bool) -> None:
        super().__init__(context=host.context)
        self._host, self._services = host, services

    def get_nodes(self) -> list[Any]:
        return self._host.nodes

    def can_execute(self, entity: Any) -> bool:
        return (type(entity) is Service) == self._services and super().can_execute(entity)

    def serve(self) -> None:
        while not self._host.stopped.is_set():
            self.spin_once()


class Host:
    """Runs the nodes of one process, as a component container does. It is a context manager."""

    def __init__(
        self,
        ros_args: Sequence[str] | None = None,
        *,
        fail_fast: bool = False,
        supervised: bool = False,
    ) -> None:
        """Start ROS 2.

        With `fail_fast`, an error in any node ends the process, as suits one that flies nothing.
        `supervised` says that it will hold the supervisor, which a stop must be able to find.
        """
        self.fail_fast = fail_fast
        with contextlib.ExitStack() as stack:
            stack.enter_context(never_blocking())
            arguments = sys.argv if ros_args is None else ros_args
            self.context = stack.enter_context(ros_context(arguments, quick_to_find=supervised))
            self._resources = stack.pop_all()
        self.lock = CallbackLock(self.fail)
        self.log = Worker(self._run_or_fail)
        self.channels: dict[str, Channel] = {}
        self.nodes: list[Any] = []
        self.stopped = threading.Event()
        self.closed = threading.Event()
        """Set after `stopped`, once every node has closed."""
        self.bag_time_s: float | None = None
        """Set by a player in this process. Its nodes then run on that clock, in step with it."""
        self._message_executor = _FilteredExecutor(self, services=False)
        self._executors = self._message_executor, _FilteredExecutor(self, services=True)
        self._timers: list[_Timer] = []
        self._bag_timers: list[_Timer] = []
        self._threads: dict[threading.Thread, Callable[[], bool]] = {}
        self._stopping = False
        self._error: BaseException | None = None

    def __enter__(self) -> Host:
        return self

    def __exit__(self, *raised: object) -> None:
        self.stopped.set()
        for executor in self._executors:
            executor.create_task(lambda: None)  # A bare wake would not end `spin_once`.
        deadline = time.monotonic() + _JOIN_TIMEOUT_S
        with self._resources:
            try:
                # The motors go off first, whatever the other nodes then take to end.
                newest_first = reversed(self.nodes)
                for node in sorted(newest_first, key=lambda node: node.expendable):
                    node.finish(max(deadline - time.monotonic(), 0.0))
            finally:
                self.closed.set()
                self._join(deadline)
                self.log.finish(_JOIN_TIMEOUT_S)
                with self.lock:
                    self.channels.clear()
                    for executor in self._executors:
                        executor.shutdown(0.0)
                    for node in self.nodes:
                        node.destroy_node()
        if self._error and not any(raised):  # Such as a recorder's, as it closed its bag.
            raise self._error

    def every(self, period_s: float, job: Callable[[], None]) -> None:
        """Run a job periodically, on the main thread and under the lock.

        An rclpy timer would wake the executor, which costs more than most jobs do. Four idle nodes
        take 1.7 M instructions a second this way, and 9.5 M with timers (bench/executor.py).
        """
        self._timers.append(_Timer(0.0, len(self._timers), period_s, job))

    def every_on_bag_time(self, period_s: float, job: Callable[[], None]) -> None:
        """Run a job as `every` does, but on the bag's clock in a replay, which then repeats exactly."""
        self.every(period_s, lambda: job() if self.bag_time_s is None else None)
        self._bag_timers.append(_Timer(0.0, len(self._bag_timers), period_s, job))

    def advance_to(self, bag_time_s: float) -> None:
        """Move the bag's clock on, and run each job that falls due on the way, at its time."""
        if self.bag_time_s is None or bag_time_s < self.bag_time_s:
            self._bag_timers = sorted(
                timer._replace(due_s=bag_time_s) for timer in self._bag_timers
            )
        while self._bag_timers and (timer := self._bag_timers[0]).due_s < bag_time_s:
            heapq.heapreplace(self._bag_timers, timer._replace(due_s=timer.due_s + timer.period_s))
            with self.lock:
                self.bag_time_s = timer.due_s
                timer.job()
        self.bag_time_s = bag_time_s

    def in_background(self, work: Callable[[], None], wait_while: Callable[[], bool]) -> None:
        """Give `work` a thread. It starts with `run`, and should end when `stopped` is set.

        It is given a few seconds to end, and longer for as long as `wait_while` holds.
        """
        thread = threading.Thread(target=self._run_or_fail, args=(work,), daemon=True)
        self._threads[thread] = wait_while

    def stop(self, *_: object) -> None:
        self._stopping = True  # A plain flag, because a signal handler must take no lock.

    def stop_on_signals(self) -> None:
        """Stop at a signal, and bear any number of them, since `ros2 launch` repeats a Ctrl-C."""
        for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
            signal.signal(number, self.stop)
            # As Python exits, it removes handlers, and a late signal would then kill the process.
            atexit.register(signal.signal, number, signal.SIG_IGN)

    def run(self) -> None:
        """Run until `stop`. An error that no node contains ends the process, and is raised here."""
        for node in self.nodes:
            self._message_executor.add_node(node)  # So that a later subscription wakes it.
        for executor in self._executors:
            self.in_background(executor.serve, lambda: False)
        # A full collection of what start-up made would hold up every thread, for long on a Pi.
        gc.freeze()
        self._resources.callback(gc.unfreeze)
        start = time.monotonic()
        timers = [timer._replace(due_s=start) for timer in self._timers]
        for thread in self._threads:
            thread.start()
        while not self._stopping:
            now = time.monotonic()
            wait_s = timers[0].due_s - now if timers else _MAX_SLEEP_S
            if wait_s > 0:
                time.sleep(min(wait_s, _MAX_SLEEP_S))
                continue
            due_s, order, period_s, job = timers[0]
            due_s = now if -wait_s > _CATCH_UP_S else due_s
            heapq.heapreplace(timers, _Timer(due_s + period_s, order, period_s, job))
            with self.lock:
                job()
        if self._error:
            raise self._error

    def fail(self, error: BaseException) -> None:
        """End the process with this error, from any thread."""
        self._error = self._error or error
        self.stop()

    def _run_or_fail(self, work: Callable[[], None]) -> None:
        try:
            work()
        except BaseException as error:
            self.fail(error)

    def _join(self, deadline: float) -> None:
        for thread in filter(threading.Thread.is_alive, self._threads):
            thread.join(max(deadline - time.monotonic(), 0.0))
            while thread.is_alive() and self._threads[thread]():
                thread.join(_MAX_SLEEP_S)
