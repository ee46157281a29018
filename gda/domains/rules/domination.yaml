# What every Domination agent knows: what it is told, its orders, and how to play when all is quiet.
# The model says nothing of the enemy, nor of what force it takes to win a post.
format: 1

objects:
  force: [scout, squad, pack]

variables:
  turn: &tally {value: number, tolerance: 10000}    # no change in these is a surprise
  lead: *tally                    # our score, less theirs
  ours: *tally                    # posts
  theirs: *tally
  free: *tally                    # bots that can be sent
  losses: {value: number}         # it rises when an attack takes a post of ours
  stands: {value: number}         # and this when one fails
  noise: *tally                   # of the latest attack: 0 is quiet, 1 shots, 2 a barrage
  blips: *tally                   # its bots, by a poor radar

actions:
  wait: {effects: [turn += 1]}
  retake: &send {params: {f: force}, effects: [turn += 1]}    # the post last attacked
  flank: *send                    # another that is not ours
  sweep: *send                    # three such

methods:
  rally: {task: carry-on, pre: [theirs >= 5, free >= 13], steps: [sweep pack]}
  press: {task: carry-on, pre: [theirs >= 4], steps: [flank squad]}
  prowl: {task: carry-on, steps: [flank scout]}

rules:
  play: {when: [turn < 30], goal: {task: carry-on}}

agent: {expectations: state, damping: false}

simulation: {game: domination}
