/**/supervisor:
  ros__parameters:
    start_mode: idle          # The simulator's graph sets explore. On hardware it is always idle.
    start_places: ""          # For a start in goto or patrol: names, with commas between them.
    hardware: false           # `fibi fly` sets it. docs/safety.md says what it changes.
    follows_recording: false  # A replay sets it, to change mode when the recording does.
    external_pilot: false     # `--pilot external` sets it, to fly `external_cmd_vel` as autonomy.
    cruise_height_m: 1.2      # The gondola's height. It clears tables, and fits under door frames.
    landing_mps: 0.15
    manual_timeout_s: 1.5     # With no command for this long, it hovers. `ros2 topic pub` needs over 1.
    limits:                   # Every command is limited to these, whoever sends it.
      forward_mps: 0.5        # Stopping from this speed takes over half a metre.
      reverse_mps: 0.3        # No sensor looks backwards.
      sideways_mps: 0.2       # No sensor looks sideways. It needs a sideways motor.
      climb_mps: 0.25
      turn_radps: 0.8
      height_m: 1.7           # The gondola's height. The envelope's top is 0.56 m higher.
    brake:                    # The front sonar limits forward speed to (gap - margin_m) / time_s.
      margin_m: 0.25          # From the envelope's nose.
      time_s: 2.5             # If it is shorter, the blimp cannot slow down as fast as the limit falls.
      blind_mps: 0.2          # The speed limit while the front sonar has failed, so there is no brake.
      sight_s: 0.9            # If the pilot's frame is older than this, the blimp slows in proportion.
    watch:                    # When an input counts as lost.
      odom_s: 0.5
      sonar_s: 1.0            # Several pings, because soft or slanted surfaces may give no echo.
      blind_s: 5.0            # With no echo from below for this long, the blimp starts to land.
      camera_s: 1.0
      pilot_s: 0.7            # A few frames.
      battery_s: 5.0
      cell_v: 3.4             # A LiPo cell under load has about a tenth of its charge left here.
      home_cell_v: 3.6        # Autonomy flies home below this, or sooner if home is far. 0 means never.
      dark_level: 20          # Of 255. A frame with no patch brighter than this is dark.
