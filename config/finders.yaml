/**/people:
  ros__parameters:
    people_model: people    # Or a folder from `fibi train --task people` or `fibi adapt`.

/**/targets:
  ros__parameters:
    target_model: marker    # The simulator's marker. Or a folder from `fibi train --task target`.
    target_height_m: 0.25   # The real height of what the boxes enclose. Distances scale with it.
