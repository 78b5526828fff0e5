"""Keeps a replay from running Python that only a file names. A bag may come from anyone."""

from __future__ import annotations

import sys

from fibi_control.pilots.own_file import is_own_pilot
from fibi_core.errors import FibiError
from fibi_core.settings.schema import Overrides

_REMEDY = "If you trust that file, give it as --pilot."


def without_own_pilot(recorded: Overrides, chosen: str | None) -> Overrides:
    """Return a bag's settings without any pilot that is a Python file. `chosen` is `--pilot`."""
    pilot = dict(recorded.get("pilot", {}))
    if is_own_pilot(pilot.get("pilot", "")):
        name = pilot.pop("pilot")
        if not chosen:
            said = f"The bag's pilot, {name!r}, is not run. The default pilot is used instead."
            print(f"fibi: {said} {_REMEDY}", file=sys.stderr)
    return {**recorded, "pilot": pilot}


def refuse_unchosen_pilot(name: str, chosen: str | None) -> None:
    """Refuse a Python file from `--settings`, which may well be the bag's own settings.yaml."""
    if is_own_pilot(name) and name != chosen:
        raise FibiError(
            f"A replay does not run a pilot that is named in a settings file: {name!r}. {_REMEDY}"
        )
