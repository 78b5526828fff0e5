"""Writes JSON that any reader takes, and reads a user's JSON file."""

from __future__ import annotations

import json
from pathlib import Path
from typing import Any

from fibi_core.errors import FibiError


def read_json(path: Path) -> Any:
    try:
        return json.loads(path.read_bytes())
    except OSError as error:
        raise FibiError(f"{path}: {error.strerror}. Check the path.") from None
    except RecursionError:
        raise FibiError(
            f"{path}: nested too deeply to be a file that Fibi wrote. Copy it again."
        ) from None
    except ValueError as error:
        raise FibiError(f"{path}: not valid JSON ({error}). Fix it, or copy it again.") from None


def as_json(*given: Any, **fields: Any) -> str:
    """Return `dict(*given, **fields)` as JSON, in which NaN and infinity become null."""
    return json.dumps(json.loads(json.dumps(dict(*given, **fields)), parse_constant=lambda _: None))
