"""Which nodes each way of running has, and their settings: the one description of the graph."""

from __future__ import annotations

import dataclasses
import importlib
from argparse import Namespace
from collections.abc import Mapping, Sequence
from random import SystemRandom
from typing import Any, NamedTuple

from fibi_bringup.terminal.arguments import chosen_topics, overrides_from
from fibi_bringup.terminal.map_option import introduce_map
from fibi_bringup.terminal.places_options import chosen_places, own_map
from fibi_core.errors import FibiError
from fibi_core.reporting.omissions import leave_out
from fibi_core.settings.parameter_files import read_parameter_file
from fibi_core.settings.schema import Overrides, as_parameter_file, for_all, load, merged, specs
from fibi_core.settings.wiring import EXTERNAL_PILOT
from fibi_core.signals import MAX_RUN

ON_BOARD: Overrides = {"predictor": {"model": "tiny", "motion": "sparse"}}

_SENSORS = ("camera", "sonars", "imu", "battery")
_PERCEPTION = ("people", "targets", "predictor", "places")
_CONTROL = ("estimator", "pilot", "supervisor", "controller")
PACKAGES = {
    "recorder": "fibi_core",
    "simulator": "fibi_sim",
    **dict.fromkeys(_PERCEPTION, "fibi_perception"),
    **dict.fromkeys(_SENSORS, "fibi_sensors"),
    **dict.fromkeys((*_CONTROL, "motors"), "fibi_control"),
    **dict.fromkeys(("adapter", "coach", "display", "player", "saliency"), "fibi_bringup"),
    "cockpit": "fibi_cockpit",
}
_OBSERVERS = ("adapter", "display", "cockpit", "saliency")
_COLLECTING_HZ = 15.0  # The front sonar has every turn to itself.


class NodeSpec(NamedTuple):
    package: str
    name: str
    """Of the node, of its executable and of its module in the package's nodes/."""
    kind: Any
    overrides: Mapping[str, Any]
    namespace: str
    ros_args: Sequence[str] = ()


def sim(options: Namespace) -> list[NodeSpec]:
    markers = 2 if options.pair else int(options.mode == "approach")
    cast = {"people": 3 * (options.mode == "follow"), "markers": markers}
    defaults: Overrides = {"supervisor": {"start_mode": "explore"}, "simulator": cast}
    fixed = {"supervisor": {"hardware": False}}
    return _assemble(("simulator", *_PERCEPTION, *_CONTROL), options, defaults, fixed)


def hardware(options: Namespace) -> list[NodeSpec]:
    names = *_SENSORS, *(() if options.no_predictor else _PERCEPTION), *_CONTROL, "motors"
    if options.no_predictor and options.places:
        raise FibiError(
            "--places is for the machine that runs the models. Give it to `fibi ground`."
        )
    defaults, fixed = {**ON_BOARD, **own_map(options.namespace)}, {"supervisor": {"hardware": True}}
    return _assemble(names, options, defaults, fixed, run=SystemRandom().randint(1, MAX_RUN))


def ground(options: Namespace) -> list[NodeSpec]:
    return _assemble(_PERCEPTION, options, own_map(options.namespace), {})


def collect(options: Namespace) -> list[NodeSpec]:
    """No supervisor and no motor driver, so nothing can turn a propeller."""
    if options.map and not options.sim:
        raise FibiError("--map is for the simulator. Add --sim, or leave it out.")
    sources = ("simulator",) if options.sim else ("camera", "sonars", "imu")
    front_only = {"fitted.down_sonar": False, "fitted.front_sonar": True}
    fixed = {
        "sonars": {**front_only, "rate_hz": _COLLECTING_HZ},
        "simulator": {**front_only, "sonar_hz": _COLLECTING_HZ, "carried": True},
    }
    return _assemble((*sources, "coach"), options, {}, fixed)


def replay(options: Namespace) -> list[NodeSpec]:
    """It has no motor driver, a namespace of its own, and a run that no motor obeys.

    It keeps no map, so that it opens no file that a bag's settings name.
    """
    from fibi_bringup.replay.playlist import NAMESPACE
    from fibi_bringup.replay.trust import refuse_unchosen_pilot, without_own_pilot

    names: tuple[str, ...] = (*_PERCEPTION, *_CONTROL)
    defaults: Overrides = {"supervisor": {"start_mode": "explore"}}
    if options.bag:
        names, defaults = _as_recorded(options, names, defaults)
        defaults = without_own_pilot(defaults, options.pilot)
    player = {
        "bag": str(options.bag or ""),
        "rate": options.rate,
        "start_s": options.start,
        "end_s": options.end,
        "loop": options.loop,
        **{f"topics.{role}": topic for role, topic in chosen_topics(options).items()},
    }
    supervisor = {"hardware": False, "follows_recording": True}
    fixed = {"player": player, "supervisor": supervisor, "places": {"file": ""}}
    nodes = []
    for node in _assemble((*names, "player"), options, defaults, fixed):
        refuse_unchosen_pilot(node.overrides.get("pilot", ""), options.pilot)
        # A player in the same process sets the time itself.
        on_clock = not options.bag or not (options.composed or node.name == "player")
        ros_args = ["-p", "use_sim_time:=true"] if on_clock else []
        if node.name == "estimator":  # It was the recorded thrust that moved the blimp.
            ros_args += ["-r", "thrust:=recorded/thrust"]
        namespace = f"{node.namespace}/{NAMESPACE}".lstrip("/")
        nodes.append(node._replace(namespace=namespace, ros_args=ros_args))
    return nodes


def _as_recorded(
    options: Namespace, names: tuple[str, ...], defaults: Overrides
) -> tuple[tuple[str, ...], Overrides]:
    """The nodes that a bag can feed, with the settings that it was recorded under."""
    from fibi_bringup.replay.playlist import ChosenTopics, playlist
    from fibi_core.bags.reader import Bag

    with Bag(options.bag) as bag:
        roles = playlist(bag, ChosenTopics(**chosen_topics(options)))
        if (options.start or 0) >= min(bag.duration_s, options.end or bag.duration_s):
            raise FibiError(
                f"{bag.path}: lasts {bag.duration_s:.1f} s. Give a --start before that and --end."
            )
        entries = read_parameter_file(bag.settings_file) if bag.settings_file.exists() else []
    names = tuple(name for name in names if name != "estimator" or "imu" in roles)
    recorded: dict[str, dict[str, Any]] = {}
    for name in names:  # A bag outlives a setting that a later release drops or narrows.
        known = specs(node_class(name).schema)
        recorded[name] = {}
        for entry in (entry for entry in entries if entry.node == name):
            if entry.name in known and known[entry.name].accepts(entry.value):
                recorded[name][entry.name] = entry.value
            else:
                leave_out(
                    "recorded settings that this version of Fibi does not accept",
                    f"{name}.{entry.name}",
                )
    fitted = {"fitted.front_sonar": "front" in roles, "fitted.down_sonar": "down" in roles}
    return names, merged(merged(defaults, **recorded), supervisor=fitted)


def _assemble(
    names: tuple[str, ...], options: Namespace, defaults: Overrides, fixed: Overrides, run: int = 0
) -> list[NodeSpec]:
    """The user may change `defaults`, and not `fixed`. All is checked before anything starts."""
    names += ("display",) * getattr(options, "display", False)
    if getattr(options, "adapt", None):
        if "predictor" not in names:
            raise FibiError(
                "--adapt is for the machine that runs the models. Give it to `fibi ground`."
            )
        names += ("adapter",)
    names += ("cockpit", "saliency") * (not getattr(options, "no_cockpit", True))
    kinds = {name: node_class(name) for name in names}
    schemas = {name: kind.schema for name, kind in kinds.items()}
    overrides, chosen = defaults, merged(overrides_from(options, schemas), **chosen_places(options))
    held = " ".join(f"{node}.{name}" for node, values in chosen.items() for name in values)
    for layer in (chosen, fixed, for_all(schemas, {"run": run, "held_settings": held})):
        overrides = merged(overrides, **layer)
    if "pilot" in kinds:
        external = load(schemas["pilot"], "pilot", overrides["pilot"]).pilot == EXTERNAL_PILOT
        overrides = merged(overrides, supervisor={"external_pilot": external})
        if external:
            del kinds["pilot"]
    settings = {name: load(schema, name, overrides[name]) for name, schema in schemas.items()}
    _check_folders(settings)
    if "simulator" in settings:
        introduce_map(settings["simulator"].map, settings["simulator"].body)
    if "cockpit" in names:
        model = {"model": settings["predictor"].model}
        overrides = merged(overrides, cockpit=_in_force(settings), saliency=model)
    if "adapter" in names:
        adapter = {"folder": str(options.adapt), "people": settings["people"].people_model}
        overrides = merged(overrides, adapter=adapter)
    if folder := getattr(options, "record", None):
        overrides = merged(overrides, recorder={"folder": str(folder), **_in_force(settings)})
        kinds = {"recorder": node_class("recorder"), **kinds}
    return [
        NodeSpec(PACKAGES[name], name, kind, overrides[name], options.namespace)
        for name, kind in kinds.items()
    ]


def _check_folders(settings: Mapping[str, Any]) -> None:
    from fibi_control.pilots import check_pilot
    from fibi_perception.models.manifest import COLLISION, DEPTH, PEOPLE, TARGET, find_model

    if "pilot" in settings:
        check_pilot(settings["pilot"].pilot)
    if "predictor" in settings:
        find_model(settings["predictor"].model, (COLLISION, DEPTH))
        find_model(settings["people"].people_model, (PEOPLE,))
        find_model(settings["targets"].target_model, (TARGET,))


def _in_force(settings: Mapping[str, Any]) -> dict[str, str]:
    """For a node that records: the text to keep with its bags."""
    flying = {name: each for name, each in settings.items() if name not in _OBSERVERS}
    if "camera" in flying and "://" in flying["camera"].source:  # A URL may hold a password.
        flying["camera"] = dataclasses.replace(flying["camera"], source="a URL")
    return {"settings_in_force": as_parameter_file(flying)}


def node_class(name: str) -> Any:
    module = importlib.import_module(f"{PACKAGES[name]}.nodes.{name}")
    return getattr(module, f"{name.title()}Node")
