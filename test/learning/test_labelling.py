"""`fibi label` writes a set, which survives a spreadsheet."""

import cv2
import numpy as np
import pytest
from support.bags import approach, jpeg_image, write_bag
from support.programs import refusal, result_of

from fibi_core.errors import FibiError
from fibi_core.media.labelled_set import read_optics, read_rows


@pytest.fixture
def labelled(tmp_path):
    frames, ranges = approach()
    bag = write_bag(tmp_path / "=walk", {"/eye": [jpeg_image(*f) for f in frames], "/tof": ranges})
    assert result_of("label", bag, "--out", tmp_path / "set")["labelled"] == 30
    return tmp_path / "set"


def test_the_command_writes_a_label_for_each_frame_and_overwrites_nothing(labelled):
    assert (
        (labelled / "labels.csv")
        .read_text()
        .startswith("image,stamp,range_m\nimages/001/000000.jpg,100.0")
    )
    rows = read_rows(labelled)
    assert [row.range_m for row in rows] == pytest.approx(2 - 0.03 * np.arange(30), abs=0.01)
    assert cv2.imread(str(labelled / rows[10].image))[0, 0, 0] == 100
    assert "already exists" in refusal("label", labelled.parent / "=walk", "--out", labelled)


@pytest.mark.parametrize(
    "resave",
    [
        lambda text: "\ufeff" + text.replace("\n", "\r\n") + ",,\r\n",
        lambda text: "sep=;\n" + text.replace(",", ";").replace(".", ",").replace(",jpg", ".jpg"),
        lambda text: text.replace(",", "\t").replace("/", "\\").replace("image\t", "Image \t"),
        lambda text: "\n".join(
            f'note,"{line}"'.replace(",", '","').replace('""', '"').replace('note"', "note")
            for line in text.splitlines()
        ),
        lambda text: "\n".join([text.splitlines()[0], *text.splitlines()[:0:-1]]),
    ],
)
def test_labels_survive_a_spreadsheet(labelled, resave):
    before, path = read_rows(labelled), labelled / "labels.csv"
    path.write_bytes(resave(path.read_text()).encode())
    assert read_rows(labelled) == before


@pytest.mark.parametrize(
    ("row", "words"),
    [
        ("a.jpg,1,near", "labels.csv:2: range_m is 'near'"),
        ("a.jpg,1,1,5", "4 cells"),
        ("../a.jpg,1,1", "not a path inside"),
    ],
)
def test_a_broken_row_is_named(tmp_path, row, words):
    (tmp_path / "labels.csv").write_text(f"image,stamp,range_m\n{row}\n")
    with pytest.raises(FibiError, match=words):
        read_rows(tmp_path)


@pytest.mark.parametrize("text", ["[" * 100_000, "{", "[]"], ids=["nested", "cut short", "a list"])
def test_a_damaged_description_is_named(tmp_path, text):
    (tmp_path / "set.json").write_text(text)
    with pytest.raises(FibiError, match=r"set\.json: "):
        read_optics(tmp_path)
