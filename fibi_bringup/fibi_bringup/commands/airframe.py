"""Runs `fibi body` and `fibi fit`, which find the `body` settings of a blimp of your own."""

from __future__ import annotations

import dataclasses
import re
from argparse import ArgumentTypeError, Namespace
from collections.abc import Callable, Iterable, Mapping
from typing import TYPE_CHECKING, Any

from fibi_bringup.terminal import arguments, network
from fibi_bringup.terminal.output import print_result
from fibi_core.errors import FibiError
from fibi_core.geometry import GRAVITY
from fibi_core.reporting.json_text import as_json
from fibi_core.reporting.omissions import remark
from fibi_core.settings.body import Body
from fibi_core.settings.editing import SHARED, update_parameter_file, with_file_to_update
from fibi_core.settings.schema import checked, load, specs

if TYPE_CHECKING:
    from fibi_bringup.hardware.envelope import Budget, Envelope, Gas

_METRES = {"m": 1.0, "cm": 0.01, "mm": 0.001, "in": 0.0254, "inch": 0.0254, '"': 0.0254}
_KILOGRAMS = {"g": 0.001, "kg": 1.0, "oz": 0.02835}
_DOOR_MARGIN_M = 0.2  # On each side. The standard flight's narrowest doorway leaves this much.
_UNDERIVED = (
    "gondola_radius_m",
    "reverse_share",
    "dead_band",
    "motor_lag_s",
    "sideways_motor",
    "layout",
)
# A fit finds only ratios, so the masses and the arm that it took are written with it.
_FITTED = (
    *("mass_kg", "added_mass_level_kg", "added_mass_vertical_kg", "inertia_kgm2"),
    *("drag_level_nspm", "drag_vertical_nspm", "drag_angular_nms", "thrust_n", "motor_arm_m"),
)
_HOW_TO_FLY = "docs/own-blimp.md describes a flight that measures every value."


def register(commands: arguments.Commands) -> None:
    body = arguments.add_command(
        commands,
        "body",
        _body,
        "Calculate the lift and `body` settings from sizes and masses. Write each length "
        "with a unit (m, cm, mm or in), and each mass too (g, kg or oz).",
    )
    add = body.add_argument
    size: dict[str, Any] = {"type": _amount(_METRES, 0.2, 3.0, "m"), "metavar": "LENGTH"}
    mass: dict[str, Any] = {"type": _amount(_KILOGRAMS, 0.001, 5.0, "kg"), "metavar": "MASS"}
    add(
        "--flat",
        **size,
        help="The width of a round foil balloon when it is empty and flat, such as 40in. Give "
        "this, or both --diameter and --height.",
    )
    add("--diameter", **size, help="The width of the filled envelope, such as 78cm.")
    add("--height", **size, help="The height of the filled envelope, such as 45cm.")
    add("--envelope", **mass, required=True, help="The mass of the empty envelope, such as 47g.")
    add(
        "--gondola",
        **mass,
        required=True,
        help="The mass of all that the envelope carries, except ballast, such as 86g.",
    )
    add(
        "--lift",
        **mass,
        help="The mass that the filled envelope can lift, measured with scales. By default, it is "
        "calculated from the size.",
    )
    add(
        "--helium",
        type=arguments.number(50, 100),
        default=97,
        metavar="PERCENT",
        help="The purity of the helium. The default is 97.",
    )
    add(
        "--altitude",
        type=arguments.number(-500, 5000),
        default=0,
        metavar="METRES",
        help="Your height above sea level. The default is 0.",
    )
    add(
        "--thrust",
        **mass,
        help="The thrust of one motor at full power, measured with scales, such as 6g. By "
        "default, this setting is not changed.",
    )
    arm = _amount(_METRES, 0.01, 1.0, "m")
    add(
        "--arm",
        type=arm,
        metavar="LENGTH",
        help="The distance from the centre line to a side motor, such as 12cm. By default, this "
        "setting is not changed.",
    )

    fit = arguments.add_command(
        commands, "fit", _fit, "Measure thrust, drag and inertia from recorded flights."
    )
    fit.add_argument(
        "bags", nargs="+", type=arguments.path, metavar="BAG", help="Bags of the blimp's flights."
    )
    arguments.add_settings(fit)
    arguments.add_topics(fit, "front", "down", "imu")
    for parser in (body, fit):
        add = parser.add_argument
        add(
            "--out",
            type=arguments.path,
            metavar="FILE",
            help="Create or update this settings file. By default, the result is only printed.",
        )
        add(
            "--namespace",
            type=network.namespace,
            default="",
            help="Write the settings for the blimp with this name. The default is no name.",
        )
        arguments.add_json(parser)


def _amount(units: Mapping[str, float], low: float, high: float, si: str) -> Callable[[str], float]:
    """Return an option's type that takes a number with its unit, and gives it in SI units."""

    def parse(text: str) -> float:
        match = re.fullmatch(r"\s*(\d*\.?\d+)\s*(\S+)\s*", text.lower())
        if not match or match[2] not in units:
            raise ArgumentTypeError(f"'{text}' is not a number with a unit: {', '.join(units)}")
        if not low <= (value := float(match[1]) * units[match[2]]) <= high:
            raise ArgumentTypeError(f"'{text}' is not from {low:g} to {high:g} {si}")
        return value

    return parse


def _body(options: Namespace) -> None:
    from fibi_bringup.hardware.envelope import LEAST_BALLAST_SHARE, derive_body

    envelope, gas, budget = _weighed(options)
    motors = {"thrust_n": options.thrust and options.thrust * GRAVITY, "motor_arm_m": options.arm}
    given = {name: value for name, value in motors.items() if value}
    body = dataclasses.replace(derive_body(envelope, gas, budget), **given)
    left_out = {*_UNDERIVED, *motors} - set(given)
    values = _as_settings(
        body, [field.name for field in dataclasses.fields(body) if field.name not in left_out]
    )
    figures = {
        "volume_litres": 1000 * envelope.volume_m3,
        "lift_g": 1000 * budget.lift_kg,
        "envelope_g": 1000 * budget.envelope_kg,
        "gondola_g": 1000 * budget.gondola_kg,
        "ballast_g": 1000 * budget.ballast_kg,
        "narrowest_doorway_m": round(body.diameter_m + 2 * _DOOR_MARGIN_M, 2),
    }
    if budget.ballast_kg < LEAST_BALLAST_SHARE * budget.lift_kg:
        remark("There is little ballast to remove when helium leaks out. Use a larger envelope.")
    print_result(figures | values, in_json=options.json)
    _write(options, values, "fibi body")


def _weighed(options: Namespace) -> tuple[Envelope, Gas, Budget]:
    """Return what the options describe. A measurement counts before a calculation."""
    from fibi_bringup.hardware.envelope import Budget, Envelope, Gas

    if bool(options.diameter) != bool(options.height) or not (options.flat or options.diameter):
        raise FibiError("Give the envelope's size: --flat, or both --diameter and --height.")
    gas = Gas(options.helium / 100, options.altitude)
    full = Envelope.from_full(options.diameter, options.height) if options.diameter else None
    envelope = Envelope.from_flat(options.flat) if options.flat else full
    assert envelope
    volume_m3 = envelope.volume_m3
    if options.lift:
        volume_m3 = (options.lift + options.envelope) / gas.lift_kgpm3
        if not 0.5 < volume_m3 / envelope.volume_m3 < 1.5:
            raise FibiError(
                f"That --lift needs {1000 * volume_m3:.0f} litres, and an envelope of that size "
                f"holds about {1000 * envelope.volume_m3:.0f}. Check both, and their units."
            )
    elif not options.flat:
        remark("A wrinkled envelope can hold a third less than this. Measure its --lift.")
    budget = Budget(volume_m3 * gas.lift_kgpm3, options.envelope, options.gondola)
    return (full or envelope)._replace(volume_m3=volume_m3), gas, budget


def _fit(options: Namespace) -> None:
    from fibi_bringup.hardware import body_fit
    from fibi_bringup.hardware.flight_record import read_record, recorded_body
    from fibi_control.actuation.controller import ControllerSettings
    from fibi_core.bags.reader import Bag

    if options.out:
        options.settings = with_file_to_update(options.settings, options.out)
    records = []
    flown_with: dict[str, Any] = {}
    for path in options.bags:
        with Bag(path) as bag:
            records.append(read_record(bag, arguments.chosen_topics(options)))
            flown_with |= recorded_body(bag)
    stated = arguments.overrides_from(options, {"controller": ControllerSettings})["controller"]
    body = load(ControllerSettings, "controller", flown_with | dict(stated)).body
    if not (measured := body_fit.measure(records, body)):
        raise FibiError(f"{options.bags[0]}: shows too little motion to fit. {_HOW_TO_FLY}")
    ratios = {
        name: {"settings": believed, "measured": None, "error": None}
        | ({"measured": each.value, "error": each.error} if (each := measured.get(name)) else {})
        for name, believed in body_fit.ratios(body).items()
    }
    warnings = body_fit.disagreements(body, measured)
    values = _as_settings(body_fit.fitted(body, measured), _FITTED)
    if options.json:
        print(as_json(ratios=ratios, warnings=warnings, **values))
    else:
        _print_ratios(ratios)
        print_result(values, in_json=False)
    for warning in warnings:
        remark(f"Warning: {warning}")
    if len(measured) < len(ratios):
        remark(f"Values that were not measured stay as they are in the settings. {_HOW_TO_FLY}")
    _write(options, values, "fibi fit")


def _print_ratios(ratios: Mapping[str, Mapping[str, Any]]) -> None:
    width = max(map(len, ratios))
    print(f"{'':{width}}  settings  measured")
    for name, row in ratios.items():
        found = "{measured:.3g} ± {error:.0%}".format(**row) if row["measured"] else "not measured"
        print(f"{name:{width}}  {row['settings']:<8.3g}  {found}")
    print()


def _as_settings(body: Body, names: Iterable[str]) -> dict[str, float]:
    """Return those of a body's values, rounded. One that no node would take is refused."""
    rounded = {f"body.{name}": float(f"{getattr(body, name):.4g}") for name in names}
    known = {f"body.{name}": spec for name, spec in specs(Body).items()}
    where = "This blimp's values are outside the range that Fibi supports"
    return {name: checked(known, name, value, where) for name, value in rounded.items()}


def _write(options: Namespace, values: Mapping[str, float], author: str) -> None:
    if options.out:
        update_parameter_file(options.out, {SHARED: values}, author, (), options.namespace)
        remark(f"Written to {options.out}. Fly with --settings {options.out}")
