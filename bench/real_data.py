"""Splits the real data sets into training and validation parts, and scores a model on the latter.

    python bench/real_data.py split DATA OUT     # links the training part into OUT, for `fibi train`
    python bench/real_data.py score DATA [MODEL]

DATA holds `flights/`, `rooms/` and `walk/`, as docs/perception.md describes.
"""

import argparse
import json
import math
from pathlib import Path

import cv2
import numpy as np

from fibi_core import images
from fibi_core.bags import Bag
from fibi_perception.predictor import Predictor, PredictorSettings

VALIDATION_FLIGHTS = ("A6", "O5", "O9", "O17", "O21", "O26")
ROOMS_CAMERA = np.array([[259.5, 0, 142.3], [0, 259.5, 104.4], [0, 0, 1]])


def is_validation_room(photo):
    return int(photo.stem) // 60 % 8 == 3


def link(source, target):
    target.parent.mkdir(parents=True, exist_ok=True)
    target.symlink_to(source.resolve())


def split(data, out):
    for flight in (data / "flights").iterdir():
        if flight.name not in VALIDATION_FLIGHTS:
            link(flight, out / "flights" / flight.name)
    walk, people = (sorted((data / name / "rgb").iterdir()) for name in ("walk", "people"))
    # "Every fifth" could start at the first or at the fifth, so both are left out.
    parts = {
        "walk": walk[: len(walk) * 2 // 3],
        "people": [photo for n, photo in enumerate(people) if n % 5 not in (0, 4)],
    }
    for name in ("rooms", "rooms_unscaled"):
        parts[name] = [p for p in (data / name / "rgb").iterdir() if not is_validation_room(p)]
    for name, photos in parts.items():
        truth = "mask" if name == "people" else "depth"
        for photo in photos:
            for file in (Path("rgb", photo.name), Path(truth, f"{photo.stem}.png")):
                link(data / name / file, out / name / file)
        if name.startswith("rooms"):
            np.savetxt(out / name / "K.txt", ROOMS_CAMERA)
    link(data / "walk/K.txt", out / "walk/K.txt")


def flight_frames(data):
    """Blocked: the range nearest in time is under 1 m."""
    for name in VALIDATION_FLIGHTS:
        with Bag(data / "flights" / name) as bag:
            stamps, ranges_m = np.array([(t, m.range) for t, m in bag.messages("/tof/front")]).T
            for stamp, message in bag.messages("/camera/image/compressed"):
                yield images.from_message(message, name), ranges_m[abs(stamps - stamp).argmin()] < 1


def room_frames(data):
    """Blocked: the 5th percentile of depth in the middle 15° by 15° is under 2 m."""
    (focal, _, cx), (_, _, cy), _ = ROOMS_CAMERA / 2  # Depth is at half size.
    half = focal * math.tan(math.radians(7.5))
    window = np.s_[round(cy - half) : round(cy + half), round(cx - half) : round(cx + half)]
    for photo in filter(is_validation_room, sorted((data / "rooms/rgb").iterdir())):
        depth_mm = cv2.imread(str(data / "rooms/depth" / f"{photo.stem}.png"), cv2.IMREAD_UNCHANGED)
        yield cv2.imread(str(photo)), np.percentile(depth_mm[window], 5) < 2000


def score(data, model):
    predictor = Predictor(PredictorSettings(model, 1))
    ahead = predictor.manifest.headings_rad.index(0.0)
    for name, frames in (("flights", flight_frames(data)), ("rooms", room_frames(data))):
        pairs = [(predictor.predict(0.0, image).clearance_m[ahead], hit) for image, hit in frames]
        clearance_m, blocked = np.array(pairs).T
        margins = clearance_m[blocked == 0, None] - clearance_m[blocked == 1]
        auc = round((np.sign(margins).mean() + 1) / 2, 3)
        print(
            json.dumps(
                {"set": name, "frames": len(pairs), "blocked": int(blocked.sum()), "auc": auc}
            )
        )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("action", choices=("split", "score"))
    parser.add_argument("data", type=Path)
    parser.add_argument("target", nargs="?")
    args = parser.parse_args()
    if args.action == "split":
        split(args.data, Path(args.target or "data"))
    else:
        score(args.data, args.target or "resnet18")
