simulator:
  ros__parameters:
    body:
      diameter_m: 0.77
      height_m: 0.51
      gondola_drop_m: 0.3
      gondola_radius_m: 0.05
      gravity_drop_m: 0.097
      mass_kg: 0.1249
      added_mass_level_kg: 0.0466
      added_mass_vertical_kg: 0.0545
      inertia_kgm2: 0.005821
      drag_level_nspm: 0.0125
      drag_vertical_nspm: 0.048
      drag_angular_nms: 0.000862
      thrust_n: 0.04
      reverse_share: 0.6
      dead_band: 0.015
      motor_lag_s: 0.12
      motor_arm_m: 0.1
    fitted:
      front_sonar: true
      down_sonar: true
    carried: false
    look: standard
    seed: 803
    people: 0
    markers: 0
    duration_s: 5.0
    physics_hz: 100.0
    imu_hz: 20.0
    sonar_hz: 7.0
    camera_hz: 5.0
    camera_delay_s: 0.1
    camera_width_px: 160
    draught_mps: 0.03
    mismatch: 0.2
people:
  ros__parameters:
    people_model: people
targets:
  ros__parameters:
    target_model: marker
    target_height_m: 0.25
predictor:
  ros__parameters:
    body:
      diameter_m: 0.77
      height_m: 0.51
      gondola_drop_m: 0.3
      gondola_radius_m: 0.05
      gravity_drop_m: 0.097
      mass_kg: 0.1249
      added_mass_level_kg: 0.0466
      added_mass_vertical_kg: 0.0545
      inertia_kgm2: 0.005821
      drag_level_nspm: 0.0125
      drag_vertical_nspm: 0.048
      drag_angular_nms: 0.000862
      thrust_n: 0.04
      reverse_share: 0.6
      dead_band: 0.015
      motor_lag_s: 0.12
      motor_arm_m: 0.1
    drift:
      enabled: true
      span_s: 0.4
    model: tiny
    threads: 1
estimator:
  ros__parameters:
    body:
      diameter_m: 0.77
      height_m: 0.51
      gondola_drop_m: 0.3
      gondola_radius_m: 0.05
      gravity_drop_m: 0.097
      mass_kg: 0.1249
      added_mass_level_kg: 0.0466
      added_mass_vertical_kg: 0.0545
      inertia_kgm2: 0.005821
      drag_level_nspm: 0.0125
      drag_vertical_nspm: 0.048
      drag_angular_nms: 0.000862
      thrust_n: 0.04
      reverse_share: 0.6
      dead_band: 0.015
      motor_lag_s: 0.12
      motor_arm_m: 0.1
    attitude:
      tilt_gain: 1.0
      max_bias_radps: 0.15
    height:
      start_m: 1.2
      bandwidth_radps: 2.0
      step_m: 0.12
      lowest_furniture_m: 0.2
      longest_furniture_m: 5.0
    rate_hz: 10.0
    settle_s: 1.5
    bump_mps: 0.035
pilot:
  ros__parameters:
    body:
      diameter_m: 0.77
      height_m: 0.51
      gondola_drop_m: 0.3
      gondola_radius_m: 0.05
      gravity_drop_m: 0.097
      mass_kg: 0.1249
      added_mass_level_kg: 0.0466
      added_mass_vertical_kg: 0.0545
      inertia_kgm2: 0.005821
      drag_level_nspm: 0.0125
      drag_vertical_nspm: 0.048
      drag_angular_nms: 0.000862
      thrust_n: 0.04
      reverse_share: 0.6
      dead_band: 0.015
      motor_lag_s: 0.12
      motor_arm_m: 0.1
    planner:
      margin_m: 0.6
      caution: 13.0
      curiosity: 30.0
      commitment: 0.3
      obstacle_memory_s: 40.0
      visit_memory_s: 240.0
    follow:
      distance_m: 1.5
      nearest_m: 0.8
      speed_mps: 0.45
    approach:
      pair: false
      label: ''
      distance_m: 1.2
    pilot: planner
    cruise_mps: 0.26
    turn_radps: 0.6
supervisor:
  ros__parameters:
    body:
      diameter_m: 0.77
      height_m: 0.51
      gondola_drop_m: 0.3
      gondola_radius_m: 0.05
      gravity_drop_m: 0.097
      mass_kg: 0.1249
      added_mass_level_kg: 0.0466
      added_mass_vertical_kg: 0.0545
      inertia_kgm2: 0.005821
      drag_level_nspm: 0.0125
      drag_vertical_nspm: 0.048
      drag_angular_nms: 0.000862
      thrust_n: 0.04
      reverse_share: 0.6
      dead_band: 0.015
      motor_lag_s: 0.12
      motor_arm_m: 0.1
    fitted:
      front_sonar: true
      down_sonar: true
    limits:
      forward_mps: 0.5
      reverse_mps: 0.3
      climb_mps: 0.25
      turn_radps: 0.8
      height_m: 1.7
    brake:
      margin_m: 0.25
      time_s: 2.5
    watch:
      odom_s: 0.5
      sonar_s: 1.0
      blind_s: 5.0
      camera_s: 1.0
      pilot_s: 0.7
      battery_s: 5.0
      cell_v: 3.4
      dark_level: 20
    hardware: false
    follows_recording: false
    run: 0
    start_mode: explore
    cruise_height_m: 1.2
    landing_mps: 0.15
    manual_timeout_s: 1.5
controller:
  ros__parameters:
    body:
      diameter_m: 0.77
      height_m: 0.51
      gondola_drop_m: 0.3
      gondola_radius_m: 0.05
      gravity_drop_m: 0.097
      mass_kg: 0.1249
      added_mass_level_kg: 0.0466
      added_mass_vertical_kg: 0.0545
      inertia_kgm2: 0.005821
      drag_level_nspm: 0.0125
      drag_vertical_nspm: 0.048
      drag_angular_nms: 0.000862
      thrust_n: 0.04
      reverse_share: 0.6
      dead_band: 0.015
      motor_lag_s: 0.12
      motor_arm_m: 0.1
    forward:
      kp: 1.2
      ki: 0.05
      kd: 0.0
    height:
      kp: 2.0
      ki: 0.5
      kd: 2.4
    turn:
      kp: 3.0
      ki: 0.3
      kd: 0.0
    max_slide_mps: 0.35
    timeout_s: 0.5
    run: 0
