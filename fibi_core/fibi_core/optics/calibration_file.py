"""Reads the YAML file that ROS's `camera_calibration` writes, and finds it by a `camera_info_url`."""

from __future__ import annotations

import os
from pathlib import Path
from typing import Any
from urllib.parse import unquote

from fibi_core.errors import FibiError
from fibi_core.optics import lens
from fibi_core.settings.yaml_files import read_yaml
from fibi_core.signals import Optics

_REMEDY = "Give the ost.yaml that `ros2 run camera_calibration cameracalibrator` saves."
_MAX_SIDE_PX = 100_000


def read_calibration(path: Path) -> Optics:
    fields = read_yaml(path)
    if not isinstance(fields, dict):
        raise FibiError(f"{path}: is not a camera's calibration. {_REMEDY}")
    width, height = (_numbers(path, fields, f"image_{side}", 1)[0] for side in ("width", "height"))
    if not all(0 < side <= _MAX_SIDE_PX and side.is_integer() for side in (width, height)):
        raise FibiError(
            f"{path}: image_width and image_height must be numbers of pixels. {_REMEDY}"
        )
    optics = Optics(
        0.0,
        int(width),
        int(height),
        _numbers(path, fields, "camera_matrix", 9),
        _numbers(path, fields, "distortion_coefficients"),
        str(fields.get("distortion_model") or "plumb_bob"),
    )
    if not optics.fov_rad or any(optics.matrix[6:8]):
        raise FibiError(f"{path}: its camera_matrix is empty, transposed or not finite. {_REMEDY}")
    return lens.checked(optics, path)


def _numbers(
    path: Path, fields: dict[str, Any], name: str, count: int | None = None
) -> tuple[float, ...]:
    """Read a number, a list, or a matrix's `data`. YAML takes `1e-05` for text, so each is parsed."""
    if name not in fields:
        raise FibiError(f"{path}: has no {name}. {_REMEDY}")
    value = fields[name].get("data") if isinstance(fields[name], dict) else fields[name]
    try:
        numbers = tuple(
            float(str(each)) for each in (value if isinstance(value, list) else [value])
        )
    except ValueError:
        raise FibiError(f"{path}: its {name} must contain only numbers. {_REMEDY}") from None
    if count and len(numbers) != count:
        raise FibiError(f"{path}: its {name} has {len(numbers)} numbers, not {count}. {_REMEDY}")
    return numbers


def path_of_url(url: str) -> Path:
    """Resolve a `camera_info_url` as `camera_info_manager` does. A plain path will do too."""
    ros_home = os.environ.get("ROS_HOME", str(Path.home() / ".ros"))
    url = url.replace("${ROS_HOME}", ros_home).replace("${NAME}", "camera")
    scheme, is_url, rest = url.partition("://")
    if not is_url:
        return Path(url).expanduser()
    if scheme.lower() == "file":
        return Path(unquote(rest))
    if scheme.lower() != "package":
        raise FibiError(f"{url}: is not on this computer. Give a path, file:// or package://.")
    for prefix in os.environ.get("AMENT_PREFIX_PATH", "").split(os.pathsep):
        if (path := Path(prefix, "share", rest)).is_file():
            return path
    raise FibiError(
        f"{url}: no such file in any ROS package. Source its workspace, or give a path."
    )
