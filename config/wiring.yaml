# Where everything is connected. Pins are BCM numbers. docs/build.md has the diagram.
/**:
  ros__parameters:
    pins:
      down_trigger: 23
      down_echo: 24         # Through a divider: the HC-SR04 answers with 5 V.
      front_trigger: 17
      front_echo: 27        # Through a divider too.
      left_a: 12            # Each motor has two inputs on an H-bridge. PWM on `a` pushes forward or up.
      left_b: 13
      right_a: 5
      right_b: 6
      vertical_a: 19
      vertical_b: 26
      sideways_a: 0         # 0 means not wired. `--profile sideways` sets 20 and 21. `a` pushes left.
      sideways_b: 0
    i2c:
      bus: 1
      imu_address: 0x68     # 0x69 with AD0 high.
      battery_address: 0x40
    external:               # The topic of each sensor that your own node publishes: docs/own-sensors.md.
      front_sonar: ""       # Such as tof/range. Empty means Fibi's own driver.
      down_sonar: ""
      imu: ""
      battery: ""
      use_stamps: true      # If false, these and `external_pose` are timed by their arrival.
    run: 0                  # A random id, set by `fibi fly` or its launch file. Real motors ignore 0.
