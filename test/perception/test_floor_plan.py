"""The grid that the lasting map draws from its keyframes."""

import tracemalloc

import numpy as np

from fibi_perception.places import floor_plan
from fibi_perception.places.atlas import MOST_KEYFRAMES
from fibi_perception.places.views import HEADINGS_RAD

TRACKS = np.array([[1 + 1j, 2 + 1j]])


def random_scans(count):
    rng, rays = np.random.default_rng(0), (count, len(HEADINGS_RAD))
    return floor_plan.Scans(
        rng.uniform(0, 10, count) + 1j * rng.uniform(0, 10, count),
        np.exp(1j * rng.uniform(-np.pi, np.pi, rays)),
        rng.uniform(0.5, 4.0, rays),
    )


def peak_bytes(scans):
    tracemalloc.start()
    try:
        floor_plan.draw(scans, TRACKS)
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


def test_a_full_map_takes_hardly_more_memory_to_draw_than_a_small_one():
    assert peak_bytes(random_scans(MOST_KEYFRAMES)) < 1.5 * peak_bytes(random_scans(200))


def test_every_view_counts_whatever_the_order():
    scans = random_scans(200)
    backwards = floor_plan.Scans(*(each[::-1] for each in scans))
    first, second = (
        np.frombuffer(floor_plan.draw(each, TRACKS).cells, np.uint8).astype(int)
        for each in (scans, backwards)
    )
    assert len(np.unique(first)) > 50
    assert abs(first - second).max() <= 1  # Rounding.
