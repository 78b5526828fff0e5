"""The numpy runner, held to `onnx` and ONNX Runtime."""

import numpy as np
import onnx
import pytest
from onnx import numpy_helper

from fibi_core import inference
from fibi_core.networks.chain import Chain
from fibi_core.networks.convolution import convolution
from fibi_core.networks.onnx_file import read_graph
from fibi_perception.models.manifest import NETWORK_FILE, SHIPPED_DIR

TINY = SHIPPED_DIR / "tiny" / NETWORK_FILE


def test_a_file_is_read_as_onnx_reads_it():
    ours, theirs = read_graph(TINY), onnx.load(TINY).graph
    assert [node[:3] for node in ours.nodes] == [
        (node.op_type, list(node.input), list(node.output)) for node in theirs.node
    ]
    assert len(ours.weights) == len(theirs.initializer)
    for tensor in theirs.initializer:
        expected = numpy_helper.to_array(tensor)
        np.testing.assert_array_equal(ours.weights[tensor.name], expected, strict=True)


def test_tiny_answers_as_on_onnx_runtime():
    ours, theirs = inference.on_numpy(TINY), inference.on_onnx_runtime(TINY, 1)
    random = np.random.default_rng(0)
    for block in (1, 4, 16, 32):
        levels = random.integers(0, 256, (1, 3, 64 // block, 96 // block))
        image = np.kron(levels, np.ones((block, block))).astype(np.float32)
        assert ours(image=image) == pytest.approx(theirs(image=image), abs=1e-4)
        np.testing.assert_array_equal(ours(image=image.astype(np.uint8)), ours(image=image))


@pytest.mark.parametrize("channels", [1, 3, 24])
@pytest.mark.parametrize(
    ("size", "kernel", "stride"),
    [((6, 8), 3, 1), ((4, 4), 3, 1), ((7, 8), 3, 1), ((6, 8), 3, 2), ((6, 8), 1, 1)],
)
def test_each_way_to_convolve_gives_the_exact_sums(size, kernel, stride, channels):
    random, picture = np.random.default_rng(0), np.zeros((*size, channels), np.float32)
    filters = random.integers(-127, 128, (kernel, kernel, channels, 5), np.int8)
    add_up = convolution(picture, filters, [stride, stride])
    picture[...] = random.integers(0, 256, picture.shape)
    rows, columns = (range(0, side - kernel + 1, stride) for side in size)
    patches = [[picture[r : r + kernel, c : c + kernel] for c in columns] for r in rows]
    np.testing.assert_array_equal(add_up(), np.tensordot(np.array(patches, int), filters, 3))


@pytest.mark.parametrize(
    ("index", "change"),
    [
        (4, lambda node: node.attributes.update(dilations=[2, 2])),
        (4, lambda node: node.attributes.update(group=[2])),
        (4, lambda node: node.attributes.update(auto_pad=[])),
        (4, lambda node: node.inputs.__setitem__(0, "image")),
        (1, lambda node: node.inputs.__setitem__(1, "image")),
        (-2, lambda node: node.attributes.update(alpha=[0.5])),
        (-1, lambda node: node.outputs.__setitem__(0, "unused")),
    ],
)
def test_what_it_would_get_wrong_is_refused(index, change):
    graph = read_graph(TINY)
    change(graph.nodes[index])
    with pytest.raises(ValueError, match="not a simple chain"):
        Chain(graph)


@pytest.mark.parametrize("kept", [0, 1, 40, 5000, -3])
def test_a_file_cut_short_is_refused(tmp_path, kept):
    (path := tmp_path / NETWORK_FILE).write_bytes(TINY.read_bytes()[:kept])
    with pytest.raises(ValueError, match=r"not ONNX|incomplete|does not end"):
        read_graph(path)


@pytest.mark.parametrize(
    ("model", "has_runtime", "prefer_numpy", "on_numpy"),
    [
        ("tiny", True, False, False),
        ("tiny", True, True, True),
        ("tiny", False, False, True),
        ("people", True, True, False),
        ("people", False, False, False),
    ],
)
def test_numpy_runs_only_chains(monkeypatch, model, has_runtime, prefer_numpy, on_numpy):
    monkeypatch.setattr(inference, "find_spec", lambda _: has_runtime)
    network = inference.load_network(SHIPPED_DIR / model / NETWORK_FILE, 1, prefer_numpy)
    assert isinstance(network, Chain) == on_numpy
