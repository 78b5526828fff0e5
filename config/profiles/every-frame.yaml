# Give this profile after zero-w if the models run on a Zero 2 W or a laptop. Those can use every frame.
predictor:
  ros__parameters:
    prefer_numpy: false
    keyframes_only: false
    drift:
      span_s: 0.4
places:
  ros__parameters:
    every_s: 0.75
pilot:
  ros__parameters:
    planner:
      eagerness: 6.0
      route_lasts_s: 0.0
supervisor:
  ros__parameters:
    brake:
      sight_s: 0.9
    watch:
      pilot_s: 0.7
