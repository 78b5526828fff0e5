/**/estimator:
  ros__parameters:
    rate_hz: 25.0     # The rate of `odom` and the control loops. The IMU must be at least as fast.
    settle_s: 1.5     # Time to measure the gyro's bias at the start, with no `odom` and no thrust.
                      # It takes up to three times as long if the camera cannot confirm the result.
    bump_mps: 0.035   # An unexplained change of speed above this is a bump. Lower gives false bumps.
    attitude:
      tilt_gain: 1.0          # 1/s. How fast the accelerometer pulls roll and pitch level.
      max_bias_radps: 0.15    # A steady yaw rate above this is a spin, not the gyro's bias.
    height:
      start_m: 1.2                # Assumed until the first echo. With no sonar, start at this height.
      bandwidth_radps: 2.0        # Higher follows the sonar sooner, and passes on more of its noise.
      step_m: 0.12                # A range that jumps this much has found another surface.
      lowest_furniture_m: 0.2     # Any surface lower than this is the floor.
      longest_furniture_m: 5.0    # Any surface longer than this is also the floor.
    external_pose:                # From motion capture, if that topic is published: docs/own-sensors.md.
      error_m: 0.003              # The noise of its x and y, as a standard deviation.
      above_gondola_m: 0.0        # Where the tracked point is. The envelope's top is 0.56 m up.
      yaw_deg: 0.0                # How far the tracked body's x axis points left of the nose.
