/**/places:
  ros__parameters:
    file: ""            # Where the map is kept between flights. If empty, the map is not saved.
    compass: true       # Whether to correct the heading by the walls. Turn it off in a round room.
    external_is_fixed: false  # Whether the frame of `external_pose` is the same in every flight.
    tag_size_m: 0.17    # The side of a printed tag's black square.
    every_s: 0.75       # Time between the frames that the map uses.
    drift_m: 0.08       # How far odometry drifts in 1 s. In 100 s it drifts ten times as far.
