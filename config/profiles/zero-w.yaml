# Lower rates and the small model, for a Pi Zero W's single slow core. Control is just as accurate.
imu:
  ros__parameters:
    rate_hz: 20.0
estimator:
  ros__parameters:
    rate_hz: 10.0
sonars:
  ros__parameters:
    rate_hz: 7.0
camera:
  ros__parameters:
    rate_hz: 5.0
    width_px: 160
predictor:
  ros__parameters:
    model: tiny
    motion: sparse
    prefer_numpy: true     # The same results as ONNX Runtime, with 26 MB less memory.
    keyframes_only: true   # Between keyframes, the pilot uses its local map.
    drift:
      span_s: 0.6          # Every third frame, or every second in a turn.
places:
  ros__parameters:
    every_s: 1.3           # Half as many views give nearly the same accuracy.
pilot:
  ros__parameters:
    planner:
      eagerness: 0.0       # With fewer predictions, flying to new floor causes too many contacts.
      route_lasts_s: 1.1   # Every second or third prediction. Obstacles are avoided at each.
supervisor:
  ros__parameters:
    brake:
      sight_s: 1.1         # Both allow for the longer wait between predictions.
    watch:
      pilot_s: 1.1
simulator:
  ros__parameters:
    imu_hz: 20.0
    sonar_hz: 7.0
    camera_hz: 5.0
    rough_prediction_s: 0.25
