"""The predictor and the cockpit, on a laptop. `--show-args` lists the options."""

from fibi_bringup.launching import describe
from launch import LaunchDescription


def generate_launch_description() -> LaunchDescription:
    return describe("ground")
