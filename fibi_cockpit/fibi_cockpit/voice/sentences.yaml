# Everything that can be typed in the cockpit or said to Alexa, in hassil's template language:
# (one|other), [optional], <rule> and {slot}. Write numbers in words, as Alexa demands.
# After a change, run `python -m fibi_cockpit.voice.interaction_model`.
language: en

# The first sentence that fits is taken. Each intent's `examples` are offered in place of words
# that were not understood.
intents:
  AMAZON.StopIntent:
    data:
      - metadata: {examples: [stop]}
        sentences:
          - stop
  Hold:
    data:
      - metadata: {examples: [hold still]}
        sentences:
          - "<hold> [{here}] [{moment}]"
          - (hold|keep) (this|that) (spot|position|place)
          - "[{enter}] hold mode"
  Hover:
    data:
      - sentences:
          - "[no|whoa|wait|stop] <halt> [{here}] [{moment}]"
          - "(no|whoa|wait|stop) <hold> [{here}] [{moment}]"
          - (no|whoa|wait|halt|enough) stop
          - stop ({here} [{moment}]|{moment}|and (wait|hover|stay|hold) [{here}])
          - (stop|quit|cease|abort|cancel|end|halt) {doing}
          - (do not|don't|dont) (move|move a muscle|go anywhere|go any further|land|follow me)
          - "[that's|that is|thats] [far|high|low|close] enough"
          - (hit|put on|apply|slam on) the brakes
          - (come|slow|slow down) to a [full|complete] (stop|halt|standstill|hover)
          - (full stop|all stop|slow down|leave me alone|hold your horses|cut it out|knock it off|call (it|this) off)
          - "[{enter}] hover mode"
  Teleop:
    data:
      - sentences:
          - "[{enter}] (teleop [mode]|manual (mode|control))"
  EmergencyStop:
    data:
      - metadata: {examples: [emergency stop]}
        sentences:
          - (emergency|e) (stop|shutdown|shut down|off)
          - (estop|disarm|kill switch|power off|power down|shut down|shutdown)
          - (stop|kill|cut|disarm|disable|turn off|switch off|shut off|shut down|cut off|power off|power down) <motors>
          - (cut|kill) [the] power to the motors
          - emergency (kill|cutoff|cut off|motor stop|brake|halt)
          - (turn|switch|shut|cut|power) <motors> (off|down)
          - <motors> (off|stop)
          - (hit|press|do|trigger|activate) [the|an] (emergency stop|e stop|estop|kill switch)
  TakeOff:
    data:
      - metadata: {examples: [take off]}
        sentences:
          - (take off|takeoff|lift off|liftoff|launch|take flight|get airborne|start flying) [and hover]
          - (start|turn on|switch on|spin up|arm) [the|your] (motors|engines) [and take off]
          - (start|begin|prepare for|ready for) (take off|takeoff)
          - get (off the ground|off the floor|in the air|into the air|up in the air)
          - (leave|take off from|lift off from) the (ground|floor)
  Land:
    data:
      - metadata: {examples: [land]}
        sentences:
          - "[go|come down and|go down and|stop and|descend and|come and|come in to] land [{here}]"
          - land (on the floor|on the ground|yourself|it|down)
          - (touch|set|sit|settle) down [{here}|on the floor|on the ground]
          - (set|put) (yourself|it|her) down [{here}|on the floor|on the ground]
          - (touchdown|(come|go|bring it|bring her) (in|down) (for a landing|to land)|prepare to land)
          - (start|begin|do|make|perform|initiate) [the|a|your] landing [sequence]
          - "[{enter}] (landing [mode]|land mode)"
          - (go|come|get|descend|return) [back] [down] (to|on|onto) the (floor|ground)
          - (go|come|descend) all the way down [to the floor|to the ground]
  Explore:
    data:
      - metadata: {examples: [explore]}
        sentences:
          - "[go|go and|start to] (explore|wander|roam|wander around|roam around) [{place}|{alone}]"
          - (go|start|begin|resume|keep|continue|keep on|carry on) (exploring|wandering|roaming) [around|{place}]
          - "[go|go and] (look|have a look|take a look|fly|cruise) (around|round) [{place}|{alone}]"
          - "[{enter}] (explore|exploration|exploring|autonomous|autopilot) [mode]"
          - (fly {alone}|go for a wander|do some exploring|explore around|explore a bit)
  Move:
    data:
      - metadata: {examples: [go forward, go back, go up, go down]}
        sentences:
          - "[{go}|{slide}] {way} [[by|for|around] <distance>]"
          - "{go} back {way} [[by] <distance>]"
          - "{back_up} [[by|around] <distance>]"
          - "[{go}|{slide}] [by] <distance> [to the] {way}"
  Height:
    data:
      - metadata: {examples: [go to a height of one metre]}
        sentences:
          - "[{go}] {vertical} to [{height}] <measure> [{above}]"
          - "{go} (to|at) {height} <measure>"
          - "{go} (to|at) <measure> {above}"
          - hover at [{height}] <measure> [{above}]
          - "[set|change] [the|your] (height|altitude) [to] <measure>"
  Turn:
    data:
      - metadata: {examples: [turn left, turn right, turn around]}
        sentences:
          - "[{turn}|{go}] [round|around] [{towards}] {side} [[by|through|around] <angle>]"
          - "[{turn}|{go}] [around|round] [by] <angle> [{towards}] {side}"
          - "{turn} {around} [[{towards}] {side}]"
          - "[a] {share} {arc} [[{towards}] {side}]"
          - "{turn} [around|round] [by] <angle>"
          - "[{make}|take] [a] [sharp|hard] {side} [hand] turn [[of|by] <angle>]"
          - "[{make}] [a] <angle> (turn|spin|rotation) [[{towards}] {side}]"
          - "[{make}] [a] <angle> {side} turn"
          - "{make} a <angle> [[{towards}] {side}]"
          - "{make} {share} {arc} [[{towards}] {side}]"
          - (take|hang|make) a [sharp|hard] {side}
          - "[{turn}|{go}] (sharp|hard) {side}"
          - "[{make}] [a|an] {figure} [[{towards}] {side}]"
  Sidestep:
    data:
      - sentences:
          - "[{go}|{slide}] [{towards}] {side} [by] <measured>"
          - "[{go}|{slide}] <measured> [{towards}] {side}"
          - "{slide} ([{little}] [{towards}] {side}|[{towards}] {side} {little})"
  Follow:
    data:
      - metadata: {examples: [follow me]}
        sentences:
          - "[come|come and] (follow|track|chase) {person} [around]"
          - (start|begin|keep|resume|continue) (following|tracking) [{person}]
          - (come|stay|stick|keep up|fly|come along|tag along|walk) with (me|us)
          - (come along|tag along|come after me|come here|come to me|come over here|follow along)
          - "[{enter}] follow [me] [mode]"
  Approach:
    data:
      - metadata: {examples: [approach the target]}
        sentences:
          - "[go|go and] (approach|find|seek|start approaching|home in on|look for|search for|reach) {target} [and (go|fly) to it]"
          - (go|fly|move|head|get|navigate) [over|up|close|closer] (to|toward|towards|for) {target}
          - "[{enter}] approach [mode]"
  GoHome:
    data:
      - metadata: {examples: [come home]}
        sentences:
          - "[go|come|fly|head|get|return|find your way|make your way] [back] home [and land]"
          - (go|come|fly|head|get|return|navigate) [back] to <home> [and land]
          - (back to <home>|return to launch|{enter} home mode|home mode)
  GoTo:
    data:
      - metadata: {examples: [go to the kitchen]}
        sentences:
          - (go|fly|move|head|get|navigate|come|return|travel) [back|over] (to|into) {name}
          - (goto|visit|take me to|lead me to|make your way to|find your way to|head for) {name}
  Patrol:
    data:
      - metadata: {examples: [patrol]}
        sentences:
          - "[go|go and|go on|go on a|start|start a|start the|start your|begin|resume|do a] (patrol|patrolling) [{place}] [{pictures}]"
          - (do|make|go on) (your|the) rounds [{pictures}]
          - (patrol|visit) (everywhere|every place|all [the] places|all [the] rooms) [{pictures}]
          - "[{enter}] patrol mode"
      - sentences:
          - (patrol|patrol between|start patrolling) {name}
  NamePlace:
    data:
      - metadata: {examples: [call this the kitchen]}
        sentences:
          - (call|name) (this|here|<spot>) {name}
          - (name|save|label|mark|remember) (here|<spot>) as {name}
          - (mark|remember) this as {name}
          - <spot> is (called|named) {name}
  Introduce:  # It names a place too, but may be a cry such as "this is the wrong way".
    data:
      - sentences:
          - (this|here|<spot>) is the {name}
          - (we are|we're) (in|at) the {name}
  ForgetPlace:
    data:
      - sentences:
          - (forget|forget about) {name}
          - (forget|delete|remove) [the] (place|spot|location) [called|named] {name}
  Whereabouts:
    data:
      - metadata: {examples: [where are you]}
        sentences:
          - (where are you [going|heading]|where are we|where have you got to|do you know where you are)
          - (what|which) room are you in
          - (are you lost|are (you|we) there [yet]|have you arrived [yet]|how far (is it|to go))
          - <what_is> [current] (position|location)
  ListPlaces:
    data:
      - metadata: {examples: [list the places]}
        sentences:
          - "[list|show|show me|tell me|what are] [the|your|all|all the] places"
          - (what|which) (places|rooms) (do you know|are there)
          - where can you go
  AdaptToPerson:
    data:
      - metadata: {examples: [adapt to me]}
        sentences:
          - <adapt> (me|my looks|my appearance|how I look|this person)
          - (learn|remember) (me|my face|my appearance|what I look like|how I look|who I am)
          - (get to know|learn to recognise|learn to recognize) me
  AdaptToRoom:
    data:
      - metadata: {examples: [adapt to this room]}
        sentences:
          - adapt
          - (<adapt>|learn|get to know) {place}
  TakePicture:
    data:
      - metadata: {examples: [take a picture]}
        sentences:
          - (take|snap|grab|capture|shoot|get|make|save) [me] [a|an|the|another|one|one more|a new] {picture}
          - "[another|one more|new] {picture}"
          - (take (my|our) {picture}|photograph (this|that|me|us)|say cheese|cheese|snap|capture [this|that])
          - (take|snap|grab|get|capture) (a|an) <picture> of {name}
  ShowPicture:
    data:
      - metadata: {examples: [show the picture]}
        sentences:
          - <show> (it|that|[the|that|this|my] [{newest}] {picture})
          - <show> the {picture} [that] you took
          - show it to me
      - sentences:
          - <show> [the] <picture> [called|named] {name}
  NamePicture:
    data:
      - metadata: {examples: [name it kitchen]}
        sentences:
          - (name|call|label|title) <it> {name}
          - (label|title) this {name}
          - (rename|save|label|name) (this|<it>) as {name}
          - rename (this|<it>) [to] {name}
  PostPicture:
    data:
      - metadata: {examples: [post the picture]}
        sentences:
          - <post> (it|that|this|[the|that|this|my] [{newest}] {picture}) [online|(on|to) (x|twitter)]
      - sentences:
          - <post> [the] <picture> [called|named] {name}
  Status:
    data:
      - metadata: {examples: [status]}
        sentences:
          - "[<what_is>|give me|give me a|give me your|tell me your|report|report your|show|check|for its|your] [current] status [report|update|check]"
          - "[<what_is>|check|check the|check your|how is the|how is your|how's the|how's your] (battery|battery level|battery status|battery voltage|voltage)"
          - <what_is> [current] (height|altitude|speed|mode|state)
          - (report|sitrep|altitude|height|how are you [doing]|how is it going|how's it going|how are things)
          - how (high|high up|fast) are you [flying|going|moving]
          - how much (battery|charge|power) [is left|do you have|do you have left|have you got|left]
          - (what are you doing|what mode are you in|which mode are you in|what's going on)
          - (how's|how is) (everything|life|the flight)
          - (are you|is everything|everything) (ok|okay|alright|all right)
  AMAZON.HelpIntent:
    data:
      - metadata: {examples: [help]}
        sentences:
          - (help [me]|I need help|what can (I|you) (say|do|ask|type)|how does this work|how do I (use|fly|control) (this|you))
          - "[list|show|show me|what are] [the|your|all] (commands|options|instructions)"
          - (what|which) commands (are there|do you know|do you understand|can I use)
  AMAZON.YesIntent:
    data:
      - sentences:
          - (yes|yeah|yep|yup|sure|ok|okay|confirm|affirmative|do it|go for it|of course|yes do it|yes post it)
  AMAZON.NoIntent:
    data:
      - sentences:
          - (no|nope|nah|negative|no way|not now)
          - "[no] (don't|do not|dont) [post it|post that|post]"
  AMAZON.CancelIntent:
    data:
      - sentences:
          - (cancel|never mind|nevermind|forget it|forget that|scratch that)

expansion_rules:
  # {amount} is any number, and {name} is any text.
  measured: (({amount} [{plus}]|{share}|a|an) {length}|({amount}|a) {length} {plus})
  measure: (<measured>|{amount} [{plus}])
  distance: (<measure>|{little})
  angle: ({amount} [{arc}]|{share} {arc}|{share}|{little})
  halt: "(halt|freeze|whoa|woah|brake|brakes|break|abort|pause|quit|exit|easy|steady|cease|hover|wait\
    |stand by|standby|stand down|wait up|(hang|sit) tight|hang on|hold (on|it|up))"
  hold: (hold|stay|remain|stay put|(stay|hold|keep|stand|be|sit|remain) (still|steady)|(hold|keep|maintain) [your] position)
  home: (home|[the|your] (base|home base|start|starting point|start point)|where you (started|began|took off|came from))
  spot: (this|the) (place|spot|room|location|position|point|area)
  motors: "[the|your|all] (motors|motor|engines|propellers|props|power)"
  adapt: (adapt to|get used to|adjust to|calibrate to|calibrate for|tune to)
  picture: (picture|photo|pic|image|snapshot|shot)
  it: (it|that|(this|that) one|[the|this|that] <picture>)
  show: (show|show me|show us|display|open|view|see|let me see|bring up|pull up)
  post: (post|tweet|share|publish|upload)
  what_is: (what is|what's|whats) (your|the)
  up: ([straight] (up|upward|upwards)|higher [up]|up higher|(climb|rise|ascend|elevate) [up|higher]|(gain|increase|raise) [some|your|the] (height|altitude)|(raise|lift) [yourself|it] [up])
  down: ([straight] (down|downward|downwards)|lower [yourself|it] [down]|down lower|(descend|sink|drop|dip|duck) [down|lower]|(lose|reduce|decrease|lower|drop) [some|your|the] (height|altitude))

# A slot's value is the `out` of what was said. Some lists only gather synonyms, which keeps
# Alexa's model small.
lists:
  name: {wildcard: true}
  go:
    values:
      - in: (go|move|fly|come|head|drive|travel|proceed|get|cruise|continue|keep going|keep moving|carry on|(bring|take|move|fly) (it|her|yourself))
        out: go
  way:
    values:
      - in: ([straight] (forward|forwards|ahead)|straight [on]|dead ahead|fwd|onward|onwards|advance [forward]|in front|front)
        out: forward
      - in: ([straight] (back|backward|backwards)|back (off|away)|[in] reverse [back]|retreat|pull back)
        out: back
      - in: <up>
        out: up
      - in: <down>
        out: down
  back_up:  # "Go back up" means up.
    values:
      - {in: "back [it] up", out: back}
  vertical:
    values:
      - {in: (<up>|<down>), out: vertical}
  side:
    values:
      - {in: (left|leftward|leftwards|port|anticlockwise|anti clockwise|counterclockwise|counter clockwise|ccw), out: left}
      - {in: (right|rightward|rightwards|starboard|clockwise|cw), out: right}
  turn:
    values:
      - {in: (turn|rotate|spin|yaw|pivot|swing|swivel|veer|bear|steer|face|look|pan|point|twist|turn yourself), out: turn}
  slide:  # "Go left" is a turn, but these ask for a move to the side.
    values:
      - in: (slide|strafe|sidestep|shift|shuffle|float|drift|step|nudge|inch|creep|edge|scoot|glide|push|ease|roll|hop|(move|go|fly) sideways) [it|yourself]
        out: slide
  around:  # In degrees.
    values:
      - in: ([right|back] (around|round)|back|backwards|[around] [and face|to face] the other way|the opposite way|the opposite direction|behind you)
        out: "180"
  figure:  # In degrees.
    values:
      - {in: (u turn|uturn|about turn|about face), out: "180"}
      - {in: (spin|twirl|pirouette|spin in a circle|turn in a circle|turn all the way (around|round)), out: "360"}
  little:
    values:
      - in: (a (little|bit|touch|tad|smidge|smidgen|hair|little bit|tiny bit|little way)|a (wee|small) bit|a (short|small) (way|distance|amount)|a (fraction|notch|nudge)|slightly|slight|small|little|bit|some)
        out: little
  share:
    values:
      - {in: "[a|one] half [a|an|of a|of an]", out: "0.5"}
      - {in: "[a|one] quarter [of a|of an]", out: "0.25"}
      - {in: "(a|one) third [of a|of an]", out: "0.333"}
      - {in: "two thirds [of a|of an]", out: "0.667"}
      - {in: "three (quarters|quarter) [of a|of an]", out: "0.75"}
      - {in: "[a|one] (full|whole|complete)", out: "1"}
  plus:
    values:
      - {in: "and a quarter", out: "0.25"}
      - {in: "and [a|one] half", out: "0.5"}
      - {in: "and three quarters", out: "0.75"}
  length:  # In metres.
    values:
      - {in: (metres|metre|meters|meter|m), out: "1"}
      - {in: (centimetres|centimetre|centimeters|centimeter|cm|cms), out: "0.01"}
      - {in: (millimetres|millimetre|millimeters|millimeter|mm), out: "0.001"}
      - {in: (feet|foot|ft), out: "0.3048"}
      - {in: (inches|inch|in), out: "0.0254"}
      - {in: (yards|yard|yd), out: "0.9144"}
  arc:  # In degrees.
    values:
      - {in: (degrees|degree|deg|degs), out: "1"}
      - {in: (radians|radian|rad), out: "57.2958"}
      - {in: (turn|turns|circle|rotation|revolution|spin), out: "360"}
  place:
    values:
      - in: ((the|this|my|your) (room|house|flat|apartment|area|place|space|office|building|surroundings|environment|home|lab|hall))
        out: place
  target:
    values:
      - in: "[the|that|your] (target|marker|goal|tag)"
        out: target
  towards:
    values:
      - in: (to|(to|toward|towards) (the|your))
        out: towards
  above:
    values:
      - in: (high|height|altitude|above the (floor|ground)|off the (floor|ground))
        out: above
  height:
    values:
      - in: "[a|an] (height|altitude) [of]"
        out: height
  make:
    values:
      - in: (do|make|perform)
        out: make
  enter:
    values:
      - in: (switch to|change to|go to|go into|enter|start|set mode to|mode)
        out: enter
  person:
    values:
      - in: (me|us|him|her|them|(the|that|this|the nearest) person)
        out: person
  alone:
    values:
      - in: (on your own|by yourself|freely|autonomously)
        out: alone
  here:
    values:
      - in: ([right] (there|here)|in place|in position|[right] where you are|on the spot)
        out: here
  moment:
    values:
      - in: ([for] (a|one) (moment|second|sec|minute|bit|while)|for now|for the moment)
        out: moment
  doing:
    values:
      - in: (moving|turning|flying|rotating|spinning|climbing|rising|descending|sinking|going|backing up) [forward|back|up|down|left|right|around]
        out: doing
      - in: (exploring|wandering|following [me]|approaching|patrolling|holding|landing|it|that|this|everything|all|what (you are|you're) doing)
        out: doing
      - in: (the|that|this|your|all|the last|the current) (move|movement|motion|turn|landing|mission|exploration|patrol|journey|trip|climb|descent|command|order|task)
        out: doing
  pictures:
    values:
      - {in: (and take|with|taking) (pictures|photos), out: "yes"}
      - {in: (without|with no) (pictures|photos), out: "no"}
  newest:
    values:
      - {in: (last|latest|newest|most recent), out: newest}
  picture:
    values:
      - {in: (<picture>|photograph|still|frame|selfie|screenshot), out: picture}

# Politeness and padding, which may stand anywhere in typed text. Alexa overlooks such words herself.
skip_words: [
  please, pls, plz, kindly, thanks, thank you, cheers, for me, for us, if you can, if you would, mate, sorry, actually, right then, if you could, if possible,
  can you, could you, would you, will you, can u, could u, can I, can we, could I, may I,
  I want you to, I would like you to, I'd like you to, I need you to, we should, I need to, I want to, I would like to, I'd like to,
  do you think you could, are you able to, how about you, you need to, you have to, you can, you may, you should, let's, lets, let us, time to, it's time to, it is time to, try to, try and, go ahead and,
  hey, hi, hello, ok, okay, alright, all right, oh, um, uh, so, well, and now, now, then, next, just,
  fibi, the blimp, blimp, alexa, buddy, again, immediately, at once, asap, quick, quickly, slowly, gently, carefully, safely,
  about, roughly, approximately, approx, exactly, or so, maybe, another, more, further, farther,
]
