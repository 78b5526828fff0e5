"""`fibi score` measures a model's clearances against true ranges or depth."""

from __future__ import annotations

from argparse import Namespace
from collections.abc import Iterable, Iterator, Mapping
from typing import TYPE_CHECKING, Any

from fibi_bringup.terminal import arguments
from fibi_bringup.terminal.frame_options import add_reader, add_stills, frame_reader, printable
from fibi_bringup.terminal.output import StatusLine
from fibi_core.errors import FibiError
from fibi_core.reporting.json_text import as_json
from fibi_core.signals import MAX_CLEARANCE_M, PROBE_M

if TYPE_CHECKING:
    from fibi_core.media.sources import RecordedFrame

_COLUMNS = "frames", "log_error", "constant_log_error", "auc", "bound_holds", "bound_ratio"
_CELL_CHARACTERS = 5
_MOST_FRAMES = 10**9


def register(commands: arguments.Commands) -> None:
    parser = arguments.add_command(
        commands, "score", _run, "Compare a model's clearances with measured distances."
    )
    add, frame_number = parser.add_argument, arguments.number(0, _MOST_FRAMES, int)
    add(
        "data",
        type=arguments.path,
        nargs="+",
        metavar="DATA",
        help="Bags with a forward range sensor, labelled sets, or folders with rgb/ and depth/.",
    )
    arguments.add_model(parser)
    add("--against", metavar="MODEL", help="Also score this model, and compare the two.")
    add(
        "--start",
        type=frame_number,
        default=0,
        metavar="N",
        help="Skip the first N frames of each input. The default is 0.",
    )
    add(
        "--end",
        type=frame_number,
        metavar="N",
        help="Stop after the first N frames of each input. The default is the end.",
    )
    add(
        "--blocked",
        type=arguments.number(0.1, MAX_CLEARANCE_M),
        default=PROBE_M,
        metavar="METRES",
        help="For the AUC, a heading counts as blocked if its true clearance is less than this. "
        f"The default is {PROBE_M:g}.",
    )
    add_stills(parser)
    add_reader(parser, "front", "odom")
    arguments.add_json(parser)


def _run(options: Namespace) -> None:
    from fibi_core.media.sources import Motion
    from fibi_perception.collision import scoring
    from fibi_perception.collision.recorded import RecordedPredictor

    models = [options.model, options.against] if options.against else [options.model]
    predictors = [RecordedPredictor(model) for model in models]
    reader = frame_reader(
        options, Motion.IGNORED if options.stills else Motion.OPTIONAL, truth=True
    )
    frames = scoring.part_of(reader.read(*options.data), options.start, options.end)
    with StatusLine(eager=False) as line:
        outcomes = scoring.run(predictors, _counted(frames, line))
    if not outcomes[0]:
        raise FibiError(
            f"{options.data[0]}: has no frames from --start to --end. Give an earlier or wider range."
        )
    results = [
        {"model": predictor.model, **scoring.summary(each, options.blocked)}
        for predictor, each in zip(predictors, outcomes, strict=True)
    ]
    if options.against:
        results[0]["against"] = results[1] | scoring.comparison(*outcomes)
    if options.json:
        print(as_json(results[0]))
        return
    print("  ".join(key.rjust(_CELL_CHARACTERS) for key in _COLUMNS))
    for result in results:
        for each in result["inputs"] if len(result["inputs"]) > 1 else ():
            print(_row(each, f"  {printable(each['input'])}"))
        print(_row(result, printable(result["model"])))
    if options.against:
        print(_verdict(results[0]))


def _counted(frames: Iterable[RecordedFrame], line: StatusLine) -> Iterator[RecordedFrame]:
    for count, frame in enumerate(frames, 1):
        line.show(f"{count} frames")
        yield frame


def _row(figures: Mapping[str, Any], name: str) -> str:
    def cell(value: float | None) -> str:
        return "-" if value is None else f"{value:.3f}" if isinstance(value, float) else str(value)

    cells = (cell(figures[key]).rjust(max(len(key), _CELL_CHARACTERS)) for key in _COLUMNS)
    return "  ".join([*cells, name])


def _verdict(result: Mapping[str, Any]) -> str:
    other = result["against"]
    way = "lower" if other["difference"] < 0 else "higher"
    chance = "is statistically significant" if other["significant"] else "may be due to chance"
    return (
        f"The log error of {printable(result['model'])} is {abs(other['difference']):.3f} {way} than "
        f"that of {printable(other['model'])}. That {chance} (p = {other['p_value']:.2g})."
    )
