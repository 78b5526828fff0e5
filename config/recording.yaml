# The commands set these from their options.
/**/recorder:
  ros__parameters:
    folder: flight          # If it is not empty, the bag goes to flight_2, and so on.
    settings_in_force: ""   # The settings text that is saved with the bag.

/**/player:
  ros__parameters:
    bag: ""                 # If empty, the player forwards what `ros2 bag play --clock` publishes.
    rate: 1.0
    start_s: 0.0            # From the start of the bag.
    end_s: 0.0              # 0 means the end of the bag.
    loop: false
    held_settings: ""       # Settings whose recorded changes are ignored: "pilot.caution …".
    topics:                 # Needed only where several of a bag's topics have the right type.
      camera: ""
      front: ""
      down: ""
      imu: ""
      odom: ""

/**/coach:
  ros__parameters:
    frames_a_band: 400      # How many frames to collect of each kind: near, middle and far.
    duration_s: 0.0         # When to end the collection. 0 means never.
    turn_radps: 0.9         # Faster blurs the frames, and makes timing errors worse.

/**/adapter:
  ros__parameters:
    folder: adapted         # Each request saves a bag and a model here.
    people: people          # The model to start from: the one that flies.
    record_s: 100.0
