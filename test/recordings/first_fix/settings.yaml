simulator:
  ros__parameters:
    body:
      sideways_motor: false
      layout:
        left:
          ahead_m: 0.0
          left_m: 0.0
          up_m: 0.0
          bearing_deg: 0.0
          elevation_deg: 0.0
        right:
          ahead_m: 0.0
          left_m: 0.0
          up_m: 0.0
          bearing_deg: 0.0
          elevation_deg: 0.0
        vertical:
          ahead_m: 0.0
          left_m: 0.0
          up_m: 0.0
          bearing_deg: 0.0
          elevation_deg: 90.0
        sideways:
          ahead_m: 0.0
          left_m: 0.0
          up_m: 0.0
          bearing_deg: 90.0
          elevation_deg: 0.0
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
    external:
      front_sonar: ''
      down_sonar: ''
      imu: ''
      battery: ''
      use_stamps: true
    mocap:
      rate_hz: 0.0
      error_m: 0.003
      delay_s: 0.05
      dropout_s: 0.0
      dropout_every_s: 20.0
    parts:
      look: auto
      rooms: auto
      air: auto
      trim: auto
      dead_band: auto
      start: auto
      lens: auto
      stamps: auto
      ghosts: auto
      computing: auto
    lens:
      fov_deg: 62.0
      centre_x: 0.5
      centre_y: 0.5
      k1: 0.0
      k2: 0.0
      p1: 0.0
      p2: 0.0
      k3: 0.0
    camera_info_url: ''
    carried: false
    tags: false
    map: ''
    conditions: standard
    look: standard
    seed: 803
    restart: 0
    people: 0
    walk_mps: 0.3
    least_walk_share: 0.5
    markers: 0
    duration_s: 4.0
    physics_hz: 100.0
    imu_hz: 20.0
    sonar_hz: 7.0
    camera_hz: 5.0
    camera_delay_s: 0.1
    camera_width_px: 160
    draught_mps: 0.03
    mismatch: 0.2
    rough_prediction_s: 0.25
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
      sideways_motor: false
      layout:
        left:
          ahead_m: 0.0
          left_m: 0.0
          up_m: 0.0
          bearing_deg: 0.0
          elevation_deg: 0.0
        right:
          ahead_m: 0.0
          left_m: 0.0
          up_m: 0.0
          bearing_deg: 0.0
          elevation_deg: 0.0
        vertical:
          ahead_m: 0.0
          left_m: 0.0
          up_m: 0.0
          bearing_deg: 0.0
          elevation_deg: 90.0
        sideways:
          ahead_m: 0.0
          left_m: 0.0
          up_m: 0.0
          bearing_deg: 90.0
          elevation_deg: 0.0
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
      span_s: 0.6
    model: tiny
    keyframes_only: true
    prefer_numpy: true
    motion: sparse
    threads: 1
places:
  ros__parameters:
    body:
      sideways_motor: false
      layout:
        left:
          ahead_m: 0.0
          left_m: 0.0
          up_m: 0.0
          bearing_deg: 0.0
          elevation_deg: 0.0
        right:
          ahead_m: 0.0
          left_m: 0.0
          up_m: 0.0
          bearing_deg: 0.0
          elevation_deg: 0.0
        vertical:
          ahead_m: 0.0
          left_m: 0.0
          up_m: 0.0
          bearing_deg: 0.0
          elevation_deg: 90.0
        sideways:
          ahead_m: 0.0
          left_m: 0.0
          up_m: 0.0
          bearing_deg: 90.0
          elevation_deg: 0.0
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
    file: ''
    compass: true
    tag_size_m: 0.17
    every_s: 1.3
    drift_m: 0.08
estimator:
  ros__parameters:
    body:
      sideways_motor: false
      layout:
        left:
          ahead_m: 0.0
          left_m: 0.0
          up_m: 0.0
          bearing_deg: 0.0
          elevation_deg: 0.0
        right:
          ahead_m: 0.0
          left_m: 0.0
          up_m: 0.0
          bearing_deg: 0.0
          elevation_deg: 0.0
        vertical:
          ahead_m: 0.0
          left_m: 0.0
          up_m: 0.0
          bearing_deg: 0.0
          elevation_deg: 90.0
        sideways:
          ahead_m: 0.0
          left_m: 0.0
          up_m: 0.0
          bearing_deg: 90.0
          elevation_deg: 0.0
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
    external:
      front_sonar: ''
      down_sonar: ''
      imu: ''
      battery: ''
      use_stamps: true
    external_pose:
      error_m: 0.003
      above_gondola_m: 0.0
      yaw_deg: 0.0
    rate_hz: 10.0
    settle_s: 1.5
    bump_mps: 0.035
pilot:
  ros__parameters:
    body:
      sideways_motor: false
      layout:
        left:
          ahead_m: 0.0
          left_m: 0.0
          up_m: 0.0
          bearing_deg: 0.0
          elevation_deg: 0.0
        right:
          ahead_m: 0.0
          left_m: 0.0
          up_m: 0.0
          bearing_deg: 0.0
          elevation_deg: 0.0
        vertical:
          ahead_m: 0.0
          left_m: 0.0
          up_m: 0.0
          bearing_deg: 0.0
          elevation_deg: 90.0
        sideways:
          ahead_m: 0.0
          left_m: 0.0
          up_m: 0.0
          bearing_deg: 90.0
          elevation_deg: 0.0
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
    external:
      front_sonar: ''
      down_sonar: ''
      imu: ''
      battery: ''
      use_stamps: true
    planner:
      margin_m: 0.56
      wariness: 1.0
      caution: 15.0
      collision: 100.0
      unseen: 3.0
      slide: 35.0
      swerve: 1.0
      curiosity: 32.0
      eagerness: 0.0
      commitment: 0.3
      route_lasts_s: 1.1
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
    journey:
      patience_s: 120.0
      search_s: 120.0
      lost_s: 300.0
      wait_s: 5.0
    pilot: planner
    cruise_mps: 0.29
    turn_radps: 0.6
    decide_limit_s: 0.5
supervisor:
  ros__parameters:
    body:
      sideways_motor: false
      layout:
        left:
          ahead_m: 0.0
          left_m: 0.0
          up_m: 0.0
          bearing_deg: 0.0
          elevation_deg: 0.0
        right:
          ahead_m: 0.0
          left_m: 0.0
          up_m: 0.0
          bearing_deg: 0.0
          elevation_deg: 0.0
        vertical:
          ahead_m: 0.0
          left_m: 0.0
          up_m: 0.0
          bearing_deg: 0.0
          elevation_deg: 90.0
        sideways:
          ahead_m: 0.0
          left_m: 0.0
          up_m: 0.0
          bearing_deg: 90.0
          elevation_deg: 0.0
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
    external:
      front_sonar: ''
      down_sonar: ''
      imu: ''
      battery: ''
      use_stamps: true
    limits:
      forward_mps: 0.5
      reverse_mps: 0.3
      sideways_mps: 0.2
      climb_mps: 0.25
      turn_radps: 0.8
      height_m: 1.7
    brake:
      margin_m: 0.25
      time_s: 2.5
      blind_mps: 0.2
      sight_s: 1.1
    watch:
      odom_s: 0.5
      sonar_s: 1.0
      blind_s: 5.0
      camera_s: 1.0
      pilot_s: 1.1
      battery_s: 5.0
      cell_v: 3.4
      home_cell_v: 3.6
      dark_level: 20
    hardware: false
    follows_recording: false
    external_pilot: false
    start_places: ''
    run: 0
    start_mode: explore
    cruise_height_m: 1.2
    landing_mps: 0.15
    manual_timeout_s: 1.5
controller:
  ros__parameters:
    body:
      sideways_motor: false
      layout:
        left:
          ahead_m: 0.0
          left_m: 0.0
          up_m: 0.0
          bearing_deg: 0.0
          elevation_deg: 0.0
        right:
          ahead_m: 0.0
          left_m: 0.0
          up_m: 0.0
          bearing_deg: 0.0
          elevation_deg: 0.0
        vertical:
          ahead_m: 0.0
          left_m: 0.0
          up_m: 0.0
          bearing_deg: 0.0
          elevation_deg: 90.0
        sideways:
          ahead_m: 0.0
          left_m: 0.0
          up_m: 0.0
          bearing_deg: 90.0
          elevation_deg: 0.0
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
    sideways:
      kp: 1.2
      ki: 0.05
      kd: 0.0
    max_slide_mps: 0.35
    least_share: 0.07
    timeout_s: 0.5
    run: 0
