"""Pascal VOC annotations, as LabelImg saves them: an XML file for each photo."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from pathlib import Path, PureWindowsPath
from typing import NamedTuple
from xml.etree import ElementTree

from fibi_core import images
from fibi_core.errors import FibiError
from fibi_core.signals import Box

MAX_FILE_BYTES = 1_000_000

_EDGES = "xmin", "ymin", "xmax", "ymax"


class Annotated(NamedTuple):
    image: images.Image
    boxes: Sequence[tuple[str, Box]]


def write(photo: Path, size: tuple[int, int], boxes: Sequence[tuple[str, Sequence[int]]]) -> None:
    """Beside the photo. The boxes are in pixels."""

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
    """In order of name. A photo with no XML file is left out, as nobody may have looked at it."""
    files = sorted(
        path
        for path in folder.rglob("*")
        if not any(part.startswith(".") for part in path.relative_to(folder).parts)
    )
    photos: dict[str, list[Path]] = {}
    for path in (path for path in files if path.suffix.lower() in images.SUFFIXES):
        photos.setdefault(path.stem.casefold(), []).append(path)
    for path in (path for path in files if path.suffix.lower() == ".xml"):
        if path.stat().st_size > MAX_FILE_BYTES:
            raise FibiError(f"{path}: over 1 MB, so no photo's annotation. Move it elsewhere.")
        try:
            yield _annotated(
                path, ElementTree.fromstring(path.read_bytes().strip(b" \t\r\n")), photos
            )
        except (ElementTree.ParseError, ValueError, LookupError) as error:
            raise FibiError(f"{path}: {error}. Mend it in LabelImg, as PascalVOC.") from None


def _annotated(path: Path, root: ElementTree.Element, photos: dict[str, list[Path]]) -> Annotated:
    if root.tag != "annotation":
        raise ValueError("is not a Pascal VOC annotation")
    named = PureWindowsPath(root.findtext("filename", "").strip()).stem
    fitting = photos.get(path.stem.casefold()) or photos.get(named.casefold(), [])
    fitting = [photo for photo in fitting if photo.parent == path.parent] or fitting
    if len(fitting) != 1:
        found = " or ".join(map(str, fitting)) or "none in this folder"
        raise FibiError(f"{path}: its photo could be {found}. Put one of the same name beside it.")
    image = images.decode(fitting[0].read_bytes(), str(fitting[0]))
    rows, columns = image.shape[:2]
    # The photos may have been shrunk since. LabelImg sometimes gives a size of 0.
    width, height = (float(root.findtext(f"size/{side}") or 0) for side in ("width", "height"))
    width, height = (width, height) if width > 0 and height > 0 else (columns, rows)
    if not math.isclose(width / height, columns / rows, rel_tol=0.02):
        raise ValueError(
            f"is for {width:g} by {height:g} pixels, but its photo has {columns} by {rows}"
        )
    boxes = []
    for thing in root.iterfind("object"):
        label = thing.findtext("name", "").strip()
        texts = [thing.findtext(f"bndbox/{e}") for e in _EDGES]
        if not (label and all(texts)):
            raise ValueError("an object lacks its name, or an edge of its box")
        x0, y0, x1, y1 = (float(text or "") for text in texts)
        left, right = sorted(min(max(x / width, 0.0), 1.0) for x in (x0, x1))
        top, bottom = sorted(min(max(y / height, 0.0), 1.0) for y in (y0, y1))
        if not (left < right and top < bottom):
            raise ValueError(f"a box of {label!r} is empty, or outside the photo")
        boxes.append((label, (left, top, right, bottom)))
    return Annotated(image, boxes)
