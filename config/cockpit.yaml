/**/cockpit:
  ros__parameters:
    port: 8080                # 0 means any free port.
    next_free: true           # If the port is in use, try higher ones. --port turns this off.
    open: false               # Listen on every network, and ask for a token.
    photos: ~/Pictures/fibi
    patrol_pictures: false    # Whether a patrol takes a picture at each place. The page can change it.
    bags: .                   # Where the record button puts its bags.
    settings_in_force: ""     # Set by `fibi`: the settings text that is saved with each bag.
    alexa:
      skill_id: ""            # amzn1.ask.skill.… If it is empty, Alexa is off.
      port: 8079              # Always on loopback. Point a tunnel at it.

/**/saliency:
  ros__parameters:
    model: resnet18           # Set by `fibi` to the predictor's model.
