# The blimp's build, shared by every node that needs it. These are GT-MAB's measured values, apart
# from the gondola and the motors, which are typical of a toy blimp. For another blimp, let
# `fibi body` and `fibi fit` find them: see docs/own-blimp.md.
/**:
  ros__parameters:
    body:
      diameter_m: 0.77              # The envelope, seen from above. The pilot's margins add to it.
      height_m: 0.51                # The envelope, top to bottom.
      gondola_drop_m: 0.3           # Camera, sonars, IMU and motors, under the envelope's centre.
      gondola_radius_m: 0.05
      gravity_drop_m: 0.097         # Centre of gravity under the envelope's centre. Sets the swing.
      mass_kg: 0.1249               # Everything, helium included.
      added_mass_level_kg: 0.0466   # The air that the blimp must push aside when its speed changes.
      added_mass_vertical_kg: 0.0545
      inertia_kgm2: 0.005821
      drag_level_nspm: 0.0125       # N per m/s. So low that the blimp coasts for over 10 s.
      drag_vertical_nspm: 0.048     # N per m/s.
      drag_angular_nms: 0.000862    # N·m per rad/s.
      thrust_n: 0.04                # One motor at full power: about 4 g.
      reverse_share: 0.6            # A propeller run backwards gives this fraction of thrust_n.
      dead_band: 0.015              # The smallest fraction of full thrust at which a motor always turns.
      motor_lag_s: 0.12             # Time constant of a motor's change of speed.
      motor_arm_m: 0.1              # From the centre line to the left or right motor.
      sideways_motor: false         # `--profile sideways` turns this on. See docs/motors.md.
      # Each motor's shift from its usual place, and the way that it pushes. The usual place is the
      # gondola, or `motor_arm_m` to one side of it. A bearing is to the left of the nose.
      layout:
        left:     {ahead_m: 0.0, left_m: 0.0, up_m: 0.0, bearing_deg: 0.0, elevation_deg: 0.0}
        right:    {ahead_m: 0.0, left_m: 0.0, up_m: 0.0, bearing_deg: 0.0, elevation_deg: 0.0}
        vertical: {ahead_m: 0.0, left_m: 0.0, up_m: 0.0, bearing_deg: 0.0, elevation_deg: 90.0}
        sideways: {ahead_m: 0.0, left_m: 0.0, up_m: 0.0, bearing_deg: 90.0, elevation_deg: 0.0}
    fitted:                         # Set a sonar to false if the blimp does not have it.
      front_sonar: true
      down_sonar: true
