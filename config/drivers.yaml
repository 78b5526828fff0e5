# `fibi calibrate` measures the gyro's bias and each motor's three values.
/**/imu:
  ros__parameters:
    rate_hz: 50.0
    mounting:               # How the chip is turned from lying flat with its x arrow forward:
      roll_deg: 0.0         # about the blimp's x, then y, then z. Upside down is a roll of 180.
      pitch_deg: 0.0
      yaw_deg: 0.0
    gyro_bias_radps:        # On the chip's own axes. The estimator learns the remaining bias at rest.
      x: 0.0
      y: 0.0
      z: 0.0

/**/sonars:
  ros__parameters:
    rate_hz: 8.0            # For each sonar. They take turns, and pings must be 60 ms apart.
    air_celsius: 20.0       # Ranges change by 0.18% per degree. The topic `temperature` overrides it.

/**/battery:
  ros__parameters:
    rate_hz: 1.0
    shunt_ohm: 0.1          # As on the common breakout boards.

/**/camera:
  ros__parameters:
    source: pi              # pi, /dev/videoN, a URL, a video file, topic:NAME, or none.
    rate_hz: 10.0           # The highest rate. Extra frames are dropped.
    width_px: 320           # Wider frames are scaled down, to use less Wi-Fi and SD card space.
    flip_horizontal: false  # Set both for a camera that hangs upside down.
    flip_vertical: false
    delay_s: 0.1            # From exposure to arrival, for sources that give no time: not pi or a topic.
    hang_s: 3.0             # With no frame for this long, the camera is opened again.
    camera_info_url: ""     # A calibration of the picture as published, such as file:///home/pi/ost.yaml.
    lens:                   # Used if there is no calibration. The defaults are published as "unknown".
      fov_deg: 62.0         # From left to right: 2·atan(width / 2·fx). This is the Camera Module v2's.
      centre_x: 0.5         # The optical centre, as fractions of the width and the height.
      centre_y: 0.5
      k1: 0.0               # OpenCV's distortion coefficients.
      k2: 0.0
      p1: 0.0
      p2: 0.0
      k3: 0.0

/**/motors:
  ros__parameters:
    timeout_s: 0.5          # Older commands are ignored. With none for this long, the motors stop.
    pwm_hz: 800             # pigpiod has 250 steps of duty at this rate, and fewer at higher ones.
    slew_per_s: 8.0         # Fastest change, in full thrusts. A current surge would reset the IMU.
    curve: 1.5              # Thrust grows with this power of the duty above the dead band.
    left:
      reversed: false
      dead_duty: 0.1        # The duty at which it starts to turn.
      trim: 1.0             # Scales its thrust. Under 1 weakens the stronger motor of a pair.
    right:
      reversed: false
      dead_duty: 0.1
      trim: 1.0
    vertical:
      reversed: false
      dead_duty: 0.1
      trim: 1.0
    sideways:               # If it is fitted.
      reversed: false
      dead_duty: 0.1
      trim: 1.0
