/**/pilot:
  ros__parameters:
    pilot: planner      # Or learned, a folder from `fibi rl`, flot, straight, FILE.py:Class or external.
    cruise_mps: 0.29    # If slower, draughts have more time to push it into obstacles out of view.
    turn_radps: 0.75
    decide_limit_s: 0.5 # For a pilot of your own. Raise it to use a debugger under `fibi eval`.
    planner:            # Each weight is a cost, in metres of detour that would cost the same.
      margin_m: 0.56            # A gap between the envelope and an obstacle has a cost below this.
      wariness: 0.5             # How much nearer it assumes an obstacle is, when it is not sure.
      caution: 15.0             # Cost of a touch. If it is too high, the blimp never enters a doorway.
      collision: 100.0          # Cost of each metre by which a path's gap is under 0.15 m.
      unseen: 3.0               # Cost of each metre flown into space that it has not seen recently.
      slide: 35.0               # Cost of the mean square of sideways speed, which it cannot brake.
      swerve: 1.0               # Cost of each rad/s by which the turn rate must change.
      curiosity: 32.0           # Reward for new floor, compared with floor that it has just visited.
      eagerness: 6.0            # Reward for each metre towards a goal on the lasting map. 0: no goals.
      commitment: 1.3           # Cost of each radian by which it changes its chosen direction.
      route_lasts_s: 0.0        # Time between searches for a path to new floor. Longer uses less CPU.
      obstacle_memory_s: 40.0   # Odometry drifts, so old obstacles are no longer where they were.
      visit_memory_s: 240.0
    follow:             # Distances are from the camera to the middle of the person.
      distance_m: 1.5
      nearest_m: 0.8    # It never flies towards anyone who is nearer than this.
      speed_mps: 0.45   # The highest speed.
    approach:
      distance_m: 1.2   # From the camera.
      pair: false       # Whether to centre on the gap between two targets.
      label: ""         # Which kind of object to approach. Empty means any kind.
    journey:            # For goto, home and patrol. When a time runs out, the journey fails.
      patience_s: 120.0 # Time without progress.
      search_s: 120.0   # Time at the place, without being sure that it has arrived.
      lost_s: 300.0     # Time after a restart, without finding its position on the saved map.
      wait_s: 5.0       # How long a patrol stays at each place.
