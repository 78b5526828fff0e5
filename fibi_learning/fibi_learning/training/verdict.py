"""Says in one sentence whether training helped."""

from __future__ import annotations

from fibi_learning.training.dataset import Scores

_FEW_FRAMES = 30
_FIGURES = {
    "error_m": "clearance error {error:.1%} ({error_m:.2f} m)",
    "auc": "AUC {auc:.3f}",
    "answered": "depth error {error:.2%} with {answered:.0%} of pixels answered",
    "iou": "IoU {iou:.3f}",
    "ap50": "average precision {ap50:.3f}",
    "box_iou": "boxes overlap by {box_iou:.2f}",
}


def is_worse(before: Scores | None, after: Scores | None) -> bool:
    """Return whether the error has grown. One that is not a number counts as grown."""
    if not (before and after) or before["error"] is None:
        return False
    return after["error"] is None or not after["error"] <= before["error"]


def verdict(before: Scores | None, after: Scores | None, frames: int, start: str) -> str:
    """Give the scores, the number of frames behind them, and how they compare with `start`'s."""
    if not after:
        return "The model is unchecked: no frames were held out. Give more data, or --validate."
    basis = f"on {frames} held-out frame{'s' * (frames != 1)}"
    basis += ", too few for a reliable score" * (frames < _FEW_FRAMES)
    if not before:
        return f"The model scores {_in_words(after)}, {basis}."
    same = after["error"] == before["error"]
    how = "worse than" if is_worse(before, after) else "as good as" if same else "better than"
    return f"The model is {how} {start} {basis}: {_in_words(after)}, against {_in_words(before)}."


def _in_words(scores: Scores) -> str:
    known = (words for key, words in _FIGURES.items() if scores.get(key) is not None)
    return " and ".join(known).format(**scores)
