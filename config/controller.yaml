# Each loop's output is an acceleration, which the body's mass or inertia turns into thrust.
# Drag is fed forward, so the integrals only correct the model's errors.
/**/controller:
  ros__parameters:
    timeout_s: 0.5        # If `odom` is older than this, the motors stop.
    max_slide_mps: 0.35   # In a long turn, forward speed is reduced to keep the slide under this.
    least_share: 0.07     # Fraction of full thrust. Less is sent as pulses, to pass the dead band.
    forward:          # Error in m/s.
      kp: 1.2         # 1/s. Higher brakes harder, and swings the camera more.
      ki: 0.05        # 1/s².
      kd: 0.0
    sideways:         # Error in m/s. Only with a sideways motor.
      kp: 1.2         # 1/s. Higher cancels slide sooner, and rolls the camera more.
      ki: 0.05        # 1/s².
      kd: 0.0
    height:           # Error in m.
      kp: 2.0         # 1/s².
      ki: 0.5         # 1/s³. Carries the blimp's net weight.
      kd: 2.4         # 1/s. Enough for no overshoot.
    turn:             # Error in rad/s.
      kp: 3.0         # 1/s. Limited by the motors' lag.
      ki: 0.3         # 1/s². Cancels unequal motors.
      kd: 0.0
