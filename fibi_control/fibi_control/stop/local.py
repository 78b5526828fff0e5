"""Stops, or clears the stop of, whatever runs on this machine."""

from __future__ import annotations

import os
from typing import NamedTuple

from fibi_control.stop.check import Verdict, not_stopped
from fibi_control.stop.latch import StopLatch
from fibi_control.stop.line import Request, Role

CLEARED = "The stop is cleared."
DRIVER_SILENT = not_stopped("The motor driver does not answer.")

_HARDWARE = (Role.SUPERVISOR, Role.MOTORS)


class Outcome(NamedTuple):
    verdict: Verdict
    hardware: bool = False
    """Whether a program that drives real motors runs here."""
    simulation: bool = False
    """Whether a simulator or a replay runs here."""


def _nobody_answers(namespace: str) -> str:
    domain = os.environ.get("ROS_DOMAIN_ID") or 0
    return f"No Fibi answers on this machine in namespace /{namespace}, ROS_DOMAIN_ID {domain}."


def stop(namespace: str, latch_anyway: bool = True) -> Outcome:
    """Stop it all. With `latch_anyway`, the latch is set even if nothing runs."""
    with Request(namespace, True, Role) as request:
        if request.reached(*_HARDWARE):
            return _stop_hardware(namespace, request)
        if request.reached(Role.SIMULATION):
            silent = not_stopped("The simulator does not answer.")
            return Outcome(request.answer(Role.SIMULATION) or silent, simulation=True)
    why = _nobody_answers(namespace)
    if latch_anyway:
        forgotten = StopLatch(namespace).keep(True)
        why += forgotten or " If Fibi starts here, its motors stay off until `fibi stop --clear`."
        # One that is starting listens before it reads the latch, so it cannot miss both.
        with Request(namespace, True, _HARDWARE) as request:
            if request.reached(*_HARDWARE):
                return _stop_hardware(namespace, request)
    return Outcome(not_stopped(f"{why} For a blimp on another machine, give --peers."))


def clear(namespace: str, latch_anyway: bool = True) -> Outcome:
    """Clear the stop. With `latch_anyway`, the latch is lifted even if no real blimp runs."""
    roles = (Role.SUPERVISOR, Role.SIMULATION)
    with Request(namespace, False, roles) as request:
        hardware, simulation = (request.reached(role) for role in roles)
        silent = Verdict(False, "The stop is still on: the supervisor does not answer.")
        answers = [request.answer(role) or silent for role in roles if request.reached(role)]
    idle = Verdict(True, "The stop is cleared on this machine, where no Fibi is running.")
    verdict = min(answers, default=idle)
    if verdict.ok and (hardware or latch_anyway):
        try:
            StopLatch(namespace).write(False)
        except OSError as error:
            verdict = Verdict(False, f"The stop is still on: {error}.")
    return Outcome(verdict, hardware, simulation)


def _stop_hardware(namespace: str, request: Request) -> Outcome:
    """Set the latch, in case the supervisor is dead, and report what the motor driver says."""
    forgotten = StopLatch(namespace).keep(True)
    verdict = request.answer(Role.MOTORS) or DRIVER_SILENT
    request.answer(Role.SUPERVISOR)  # So that the next command finds the stop in force.
    return Outcome(Verdict(verdict.ok, verdict.words + forgotten), hardware=True)
