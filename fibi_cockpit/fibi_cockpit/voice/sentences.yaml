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
  Hover:
    data:
      - sentences:
          - (halt|freeze|whoa|woah|brake|brakes|abort|pause|quit|exit|enough|easy|steady|cease|break|hush)
          - (stop|halt|wait|hover|stay|hold|freeze|remain|hold it) [right] (there|here)
          - (stop|hover|stay|hold|wait|remain) (in place|where you are|on the spot)
          - (hover|stay|hold|wait|stand by|standby|stand down|hang on|hang tight|sit tight|stay put)
          - (stay|hold|keep|stand|be|sit) (still|steady)
          - (hold|keep|maintain) [your] position
          - hold (on|it|up|your horses)
          - (wait|pause|stop|hover|hold on|hang on) [for] <a_moment>
          - (stop|quit|cease|abort|cancel|end|halt) (<doing>|it|that|this|everything|all)
          - (stop|abort|cancel|end) [the] (move|turn|landing|mission|exploration|climb|command)
          - (do not|don't|dont) (move|go anywhere|go any further|land|follow me)
          - (that's|that is|thats) [far|high|low] enough
          - (far|high|low) enough
          - (hit|put on) the brakes
          - come to a [full|complete] (stop|halt|standstill)
          - (full stop|all stop|stop and wait|stop and hover|slow down|call it off|leave me alone|wait up)
  EmergencyStop:
    data:
      - metadata: {examples: [emergency stop]}
        sentences:
          - (emergency|e) (stop|halt|shutdown|shut down|off)
          - (estop|disarm|kill switch|power off|power down|shut down|shutdown)
          - (stop|kill|cut|disarm|disable|turn off|switch off|shut off|shut down|cut off) <motors>
          - (turn|switch|shut|cut) <motors> off
          - <motors> (off|stop)
          - (hit|press|do|trigger|activate) [the|an] (emergency stop|e stop|kill switch)
  TakeOff:
    data:
      - metadata: {examples: [take off]}
        sentences:
          - (take off|takeoff|lift off|liftoff|launch|take flight|get airborne|start flying) [and hover]
          - get (off the ground|off the floor|in the air|into the air|up in the air)
          - (leave|take off from|lift off from) the (ground|floor)
  Land:
    data:
      - metadata: {examples: [land]}
        sentences:
          - "[go|come down and|go down and|stop and|descend and|come and|come in to] land [here|there]"
          - land (on the floor|on the ground|where you are|yourself|it|down)
          - (touch|set|sit|settle) down [here|on the floor|on the ground]
          - (set|put) (yourself|it|her) down
          - (touchdown|come in for a landing|make a landing|bring it in to land)
          - (start|begin|do) [the|a|your] landing
          - landing [mode]
          - (go|come|get|descend|return) [back] [down] (to|on|onto) the (floor|ground)
          - (go|come|descend) all the way down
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
          - "[{go}] {way} [[by|for|around] <distance>]"
          - "{go} back {way} [[by] <distance>]"
          - "{back_up} [[by|around] <distance>]"
          - "[{go}] <distance> [to the] {way}"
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
          - "[{turn}|{go}] [by] <angle> [{towards}] {side}"
          - "{turn} {around}"
          - "{turn} [around|round] [by] <angle>"
          - "{make} [a] {side} turn [[of] <angle>]"
          - "[{make}] [a] <angle> (turn|spin|rotation) [[{towards}] {side}]"
          - "[{make}] [a] <angle> {side} turn"
          - "{make} a <angle> [[{towards}] {side}]"
          - "{make} {share} {arc} [[{towards}] {side}]"
          - (take|hang|make) a {side}
          - "[{make}] [a|an] {figure}"
  Sidestep:
    data:
      - sentences:
          - "[{go}|{slide}] [{towards}] {side} [by] <measured>"
          - "[{go}|{slide}] <measured> [{towards}] {side}"
          - "{slide} [{little}] [{towards}] {side} [{little}]"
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
          - (approach|find|seek|start approaching|home in on|look for) {target}
          - (go|fly|move|head|get|navigate) [over|up|close|closer] (to|toward|towards|for) {target}
          - "[{enter}] approach [mode]"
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
          - (take|snap|grab|capture|shoot|get|make|save) [me] [a|another|one|one more|a new] {picture}
          - "[another|one more|new] {picture}"
          - (take (my|our) {picture}|photograph (this|that|me|us)|say cheese|cheese|snap|capture [this|that])
          - (take|snap|grab|get) a <picture> of {name}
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
          - (rename|save|label|name) <it> as {name}
          - rename <it> [to] {name}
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
          - (what are you doing|what mode are you in|which mode are you in|where are you|what's going on)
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
  a_moment: (a (moment|second|sec|minute|bit|while)|me)
  doing: (moving|turning|flying|exploring|following|following me|approaching|landing|climbing|descending|rising|spinning|going|what you are doing|what you're doing)
  motors: "[the|your|all] (motors|motor|engines|propellers|props|power)"
  adapt: (adapt to|get used to|adjust to|calibrate to|calibrate for|tune to)
  picture: (picture|photo|pic|image|snapshot|shot)
  it: (it|that|this|[the|this|that] <picture>)
  show: (show|show me|show us|display|open|view|see|let me see|bring up|pull up)
  post: (post|tweet|share|publish|upload)
  what_is: (what is|what's|whats) (your|the)
  up: ([straight] (up|upward|upwards)|higher [up]|up higher|(climb|rise|ascend) [up|higher]|(gain|increase) (height|altitude)|raise yourself)
  down: ([straight] (down|downward|downwards)|lower [down|yourself]|down lower|(descend|sink|drop) [down|lower]|(lose|reduce|decrease) (height|altitude))

# A slot's value is the `out` of what was said. Some lists only gather synonyms, which keeps
# Alexa's model small.
lists:
  name: {wildcard: true}
  go:
    values:
      - in: (go|move|fly|come|head|drive|float|drift|travel|proceed|get|step|nudge|inch|creep|edge|scoot|glide|cruise|continue|keep going|bring it|take it)
        out: go
  way:
    values:
      - in: ([straight] (forward|forwards|ahead)|straight [on]|fwd|onward|onwards|advance [forward]|in front|front)
        out: forward
      - in: ([straight] (back|backward|backwards)|back (off|away)|[in] reverse|retreat|pull back)
        out: back
      - in: <up>
        out: up
      - in: <down>
        out: down
  back_up:  # "Go back up" means up.
    values:
      - {in: back up, out: back}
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
  slide:
    values:
      - {in: (slide|strafe|sidestep|shift|shuffle|move sideways|go sideways), out: slide}
  around:  # In degrees.
    values:
      - in: ([right|back] (around|round)|back|backwards|the other way|the opposite way|the opposite direction|behind you)
        out: "180"
  figure:  # In degrees.
    values:
      - {in: (u turn|uturn|about turn|about face), out: "180"}
      - {in: (spin|twirl|pirouette|spin in a circle|turn in a circle|turn all the way (around|round)), out: "360"}
  little:
    values:
      - in: (a (little|bit|touch|tad|smidge|smidgen|hair|little bit|tiny bit|little way)|slightly|slight|small|little|bit|some)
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
      - in: ((the|this|my|your) (room|house|flat|apartment|area|place|space|office|building|surroundings|environment|home|lab))
        out: place
  target:
    values:
      - in: "[the|that|your] (target|marker|goal|tag)"
        out: target
  towards:
    values:
      - in: (to|to the|to your|towards the)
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
  newest:
    values:
      - {in: (last|latest|newest|most recent), out: newest}
  picture:
    values:
      - {in: (<picture>|photograph|still|frame|selfie|screenshot), out: picture}

# Politeness and padding, which may stand anywhere in typed text. Alexa overlooks such words herself.
skip_words: [
  please, pls, plz, kindly, thanks, thank you, cheers, for me, if you can, if you could, if possible,
  can you, could you, would you, will you, can u, could u, can I, can we, could I, may I,
  I want you to, I would like you to, I'd like you to, I need you to, I want to, I would like to, I'd like to,
  you can, you may, you should, let's, lets, let us, time to, it's time to, it is time to, try to, try and, go ahead and,
  hey, hi, hello, ok, okay, alright, all right, oh, um, uh, so, well, and now, now, then, next, just,
  fibi, the blimp, blimp, alexa, buddy, again, immediately, at once, asap, quick, quickly, slowly, gently, carefully, safely,
  about, roughly, approximately, approx, exactly, or so, maybe, another, more, further, farther,
]
