"""The emergency stop, without ROS. `fibi stop` has no time for heavy imports, so there are none."""
