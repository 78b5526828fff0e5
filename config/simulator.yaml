# The defaults are the standard flight (docs/simulator.md). Other values give other scores.
# The simulated camera also reads `lens` and `camera_info_url` from the settings of `camera`.
/**/simulator:
  ros__parameters:
    seed: 0               # Picks the home, the start, the draughts and this blimp's flaws.
    restart: 0            # Above 0: a later flight of the same blimp, which starts in another room.
    map: ""               # A ROS map's YAML file, to fly in instead of a home (docs/own-room.md).
    conditions: standard  # Or rough, which adds all of `parts`.
    duration_s: 0.0       # When to end a real-time flight. 0 means never.
    look: standard        # carnival and dusk are looks that the shipped models have never seen.
    people: 0             # How many people walk around. `--mode follow` makes it 3.
    walk_mps: 0.3         # Their highest speed. Each walk has a random speed,
    least_walk_share: 0.5 # from this fraction of walk_mps up to walk_mps.
    markers: 0            # On a wall: one, or a pair. `--mode approach` makes it 1.
    tags: false           # Hang a printed tag in each room (docs/tags.md).
    carried: false        # A person carries the blimp, as for `fibi collect`.
    physics_hz: 100.0     # The lowest rate. Each IMU interval is split evenly.
    imu_hz: 50.0
    sonar_hz: 8.0         # For each sonar. Two take turns, and pings must be 60 ms apart.
    camera_hz: 10.0
    camera_delay_s: 0.1   # From exposure to delivery.
    camera_width_px: 160  # The height is three quarters of it.
    draught_mps: 0.03     # RMS, over all three axes together.
    mismatch: 0.2         # True mass, drag and thrust differ from `body` by up to this fraction.
    rough_prediction_s: 0.05  # How long a prediction takes where `parts.computing` is rough.
    mocap:                # Motion capture, on `external_pose`: docs/own-sensors.md.
      rate_hz: 0.0        # 0 turns it off. It is never faster than the IMU.
      error_m: 0.003      # On each axis, as a standard deviation.
      delay_s: 0.05
      dropout_s: 0.0      # The markers are hidden for this long,
      dropout_every_s: 20.0  # at the end of each period of this length.
    parts:                # Parts of the rough flight: standard, rough, or auto (same as `conditions`).
      look: auto          # carnival, or dusk in one flight of four.
      rooms: auto         # Narrow doorways, and furniture beside doorways.
      air: auto           # Draughts of 0.06 m/s.
      trim: auto          # From 1 g light to 1.5 g heavy.
      dead_band: auto     # Up to four times `body.dead_band`.
      start: auto         # Floating free, and turning.
      lens: auto          # 57° to 67° wide, and not calibrated.
      stamps: auto        # Frames are stamped up to 100 ms late.
      ghosts: auto        # One echo in twenty is false.
      computing: auto     # A prediction takes `rough_prediction_s`.
