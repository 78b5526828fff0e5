"""Reads and writes Pascal VOC annotations as labelling tools save them: an XML file a photo."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from pathlib import Path, PureWindowsPath
from typing import NamedTuple
from xml.etree import ElementTree

import numpy as np
import PIL.ExifTags
import PIL.Image

from fibi_core.errors import FibiError
from fibi_core.media import images
from fibi_core.reporting.omissions import leave_out, remark
from fibi_core.signals import Box

MAX_FILE_BYTES = 1_000_000

_EDGES = "xmin", "ymin", "xmax", "ymax"
_MIN_SIDE_PX = 1.0
_SHAPE_TOLERANCE = 0.02


class _Turn(NamedTuple):
    """Says how a photo's stored pixels are shown, in the order of these fields."""

    transposed: bool = False
    mirrored_across: bool = False
    mirrored_down: bool = False


_TURNS_BY_ORIENTATION = {
    2: _Turn(False, True, False),
    3: _Turn(False, True, True),
    4: _Turn(False, False, True),
    5: _Turn(True, False, False),
    6: _Turn(True, True, False),
    7: _Turn(True, True, True),
    8: _Turn(True, False, True),
}


class Annotated(NamedTuple):
    image: images.Image
    boxes: Sequence[tuple[str, Box]]


class _Annotation(NamedTuple):
    """Holds what one XML file says, in pixels, and what its photo's header says."""

    path: Path
    photo: Path
    size: tuple[float, float] | None
    boxes: list[tuple[str, Box]]
    turn: _Turn
    stored_size: tuple[int, int]


def write(photo: Path, size: tuple[int, int], boxes: Sequence[tuple[str, Sequence[int]]]) -> None:
    """Write a photo's annotation beside it. The boxes are in pixels."""

    def add(parent: ElementTree.Element, tag: str, **fields: object) -> ElementTree.Element:
        element = ElementTree.SubElement(parent, tag)
        for name, value in fields.items():
            ElementTree.SubElement(element, name).text = str(value)
        return element

    root = ElementTree.Element("annotation")
    add(root, "filename").text = photo.name
    add(root, "size", width=size[0], height=size[1], depth=3)
    for label, edges in boxes:
        thing = add(root, "object", name=label, difficult=0)
        add(thing, "bndbox", **dict(zip(_EDGES, edges, strict=True)))
    ElementTree.indent(root)
    ElementTree.ElementTree(root).write(photo.with_suffix(".xml"), encoding="utf-8")


def read(folder: Path) -> Iterator[Annotated]:
    """Yield each annotated photo, upright, in order of name. What is left out is noted.

    A phone stores a photo as its sensor lay, with a tag that says how to turn it. Some tools draw
    boxes on the turned photo, and some on the stored one. The size in the XML file tells which.
    Where it cannot, as for a half turn, the folder's other photos do.
    """
    found = _read_annotations(folder)
    frames = [_drawn_on_stored(annotation) for annotation in found]
    usually_stored = frames.count(True) > frames.count(False)
    for annotation, on_stored in zip(found, frames, strict=True):
        if annotated := _annotated(annotation, usually_stored if on_stored is None else on_stored):
            yield annotated
    turned = (annotation for annotation in found if any(annotation.turn))
    if set(frames) == {None} and (first := next(turned, None)):
        remark(
            f"{first.photo} has a rotation tag. Its boxes are taken as drawn on the upright photo, "
            "as LabelImg has shown it since 2020."
        )


def _read_annotations(folder: Path) -> list[_Annotation]:
    visible = (p for p in folder.rglob("*") if "/." not in f"/{p.relative_to(folder).as_posix()}")
    files = sorted(filter(Path.is_file, visible))
    photos: dict[str, list[Path]] = {}
    for path in (path for path in files if path.suffix.lower() in images.SUFFIXES):
        photos.setdefault(path.stem.casefold(), []).append(path)
    found = []
    for path in (path for path in files if path.suffix.lower() == ".xml"):
        if path.stat().st_size > MAX_FILE_BYTES:
            raise FibiError(
                f"{path}: over 1 MB, which is too large for an annotation. Move it elsewhere."
            )
        try:
            root = ElementTree.fromstring(path.read_bytes().strip(b" \t\r\n"))
            if root.tag != "annotation":
                leave_out("XML files that are not Pascal VOC", path)
            elif photo := _photo_for(path, root, photos):
                found.append(_Annotation(path, photo, _size(root), _boxes(root), *_header(photo)))
            else:
                leave_out("annotations with no JPEG or PNG photo of the same name", path)
        except (ElementTree.ParseError, ValueError, LookupError) as error:
            raise FibiError(f"{path}: {error}. Fix it in LabelImg, as PascalVOC.") from None
    used = {annotation.photo for annotation in found}
    for photo in (photo for each in photos.values() for photo in each if photo not in used):
        leave_out("photos with no XML file, which may not be annotated yet", photo)
    return found


def _photo_for(path: Path, root: ElementTree.Element, photos: dict[str, list[Path]]) -> Path | None:
    named = PureWindowsPath(root.findtext("filename", "").strip())
    stems = path.stem, Path(path.stem).stem, named.stem  # Some tools write photo.jpg.xml.
    fitting = next(filter(None, (photos.get(stem.casefold()) for stem in stems)), [])
    fitting = [photo for photo in fitting if photo.parent == path.parent] or fitting
    fitting = [photo for photo in fitting if photo.name == named.name] or fitting
    if len(fitting) > 1:
        found = " or ".join(map(str, fitting))
        raise FibiError(f"{path}: its photo could be {found}. Put one of the same name beside it.")
    return fitting[0] if fitting else None


def _number(text: str | None) -> float:
    """Parse a number of pixels. A tool that follows the user's locale writes a decimal comma."""
    if not math.isfinite(number := float((text or "").strip().replace(",", ".") or 0)):
        raise ValueError(f"{text} is not a number of pixels")
    return number


def _size(root: ElementTree.Element) -> tuple[float, float] | None:
    width, height = (_number(root.findtext(f"size/{side}")) for side in ("width", "height"))
    return (width, height) if width > 0 and height > 0 else None


def _boxes(root: ElementTree.Element) -> list[tuple[str, Box]]:
    boxes = []
    for thing in root.iterfind("object"):
        label = thing.findtext("name", "").strip()
        texts = [thing.findtext(f"bndbox/{edge}", "").strip() for edge in _EDGES]
        if not (label and all(texts)):
            raise ValueError("an object lacks its name, or an edge of its box")
        x0, y0, x1, y1 = map(_number, texts)
        boxes.append((label, (min(x0, x1), min(y0, y1), max(x0, x1), max(y0, y1))))
    return boxes


def _header(photo: Path) -> tuple[_Turn, tuple[int, int]]:
    """Return a photo's EXIF orientation and its stored size, without decoding it."""
    try:
        with PIL.Image.open(photo) as opened:
            orientation = opened.getexif().get(PIL.ExifTags.Base.Orientation, 1)
            return _TURNS_BY_ORIENTATION.get(orientation, _Turn()), opened.size
    except (OSError, PIL.Image.DecompressionBombError):  # Decoding it will say so.
        return _Turn(), (1, 1)


def _drawn_on_stored(annotation: _Annotation) -> bool | None:
    """Return whether the boxes ignore the photo's rotation tag, or None if nothing shows that."""
    columns, rows = annotation.stored_size
    if not annotation.turn.transposed or columns == rows:
        return None
    if annotation.size:
        return (annotation.size[0] > annotation.size[1]) == (columns > rows)
    right, bottom = (max((box[edge] for _, box in annotation.boxes), default=0) for edge in (2, 3))
    fits_stored = right <= columns and bottom <= rows
    fits_turned = right <= rows and bottom <= columns
    return fits_stored if fits_stored != fits_turned else None


def _annotated(annotation: _Annotation, on_stored: bool) -> Annotated | None:
    try:
        image = images.read(annotation.photo)
    except FibiError:
        leave_out("photos that cannot be read", annotation.photo)
        return None
    transposed, across, down = annotation.turn if on_stored else _Turn()
    rows, columns = image.shape[1::-1] if transposed else image.shape[:2]
    width, height = annotation.size or (columns, rows)  # The photo may have been shrunk since.
    if not math.isclose(width / height, columns / rows, rel_tol=_SHAPE_TOLERANCE):
        raise FibiError(
            f"{annotation.path}: is for {width:g} by {height:g} pixels, but its photo has {columns} "
            f"by {rows}. It was cropped or turned since, so draw its boxes again."
        )
    boxes = []
    for label, box in annotation.boxes:
        corners = np.clip(np.reshape(box, (2, 2)), 0, (width, height))
        if np.ptp(corners, axis=0).min() >= _MIN_SIDE_PX:
            corners = (corners / (width, height))[:, :: -1 if transposed else 1]
            corners = np.sort(np.where((across, down), 1 - corners, corners), axis=0)
            left, top, right, bottom = corners.ravel().tolist()
            boxes.append((label, (left, top, right, bottom)))
    lost = len(annotation.boxes) - len(boxes)
    leave_out("boxes that are empty, or outside their photo", annotation.path, lost)
    if lost and not boxes:  # It would teach that the photo holds nothing.
        leave_out("photos with no usable box", annotation.photo)
        return None
    return Annotated(image, boxes)
