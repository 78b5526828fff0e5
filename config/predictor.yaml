/**/predictor:
  ros__parameters:
    model: resnet18   # Or tiny (the default of `fibi fly`), depth, or a folder from `fibi train`.
    motion: dense     # What corrects the network: the depth model, sparse flow alone, or none.
    threads: 1        # One is enough at 10 frames a second, and leaves the other cores to control.
    prefer_numpy: false     # Whether to run tiny on numpy even if ONNX Runtime is installed.
    keyframes_only: false   # Whether to skip the frames that optical flow does not compare.
    drift:            # Optical flow, from which the estimator measures draughts.
      enabled: true
      span_s: 0.4     # Time between the compared frames. Longer is more precise, but adds delay.
