"""JSON that any reader takes."""

from __future__ import annotations

import json
from typing import Any


def as_json(*given: Any, **fields: Any) -> str:
    """Of what `dict` makes of the arguments. JSON has no NaN or infinity, so those become null."""
    return json.dumps(json.loads(json.dumps(dict(*given, **fields)), parse_constant=lambda _: None))
