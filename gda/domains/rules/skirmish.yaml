# What every Skirmish agent knows: what it is told, its orders, and how to play when all is quiet.
# The model says nothing of the enemy, nor of which unit beats which.
format: 1

objects:
  kind: [archer, knight, gryphon]
  way: [valley, ridge]
  cloud: [thick, thin]
  din: [picks, anvils]

variables:
  turn: &tally {value: number, tolerance: 10000}    # no change in these is a surprise
  lead: *tally                    # our score, less theirs
  gold: *tally
  workers: *tally
  away: *tally                    # units on the march
  army: {args: [kind], value: number, tolerance: 10000}
  alarms: {value: number}         # it rises when a column leaves the enemy's camp
  sighted: {value: kind}          # these three are of the latest column
  road: {value: way}
  dust: {value: cloud}
  reports: {value: number}        # it rises when a spy hears the enemy spend
  sound: {value: din}
  garrison: {value: kind}         # the enemy's largest squad at home, when last seen

actions:
  wait: {effects: [turn += 1]}
  hire: {pre: [gold >= 4, workers < 3], effects: [turn += 1]}
  train: {params: {k: kind}, effects: [turn += 1]}
  raid: &march {params: {k: kind}, pre: [away = 0, army $k >= 1], effects: [turn += 1]}
  besiege: *march
  forage: *march
  guard-mine: &guard {params: {k: kind}, pre: [army $k >= 1], effects: [turn += 1]}
  guard-keep: *guard

methods:
  press: {task: carry-on, pre: [away = 0, army $k >= 4], order_by: 0 - army $k, steps: [besiege $k]}
  grow: {task: carry-on, pre: [workers < 2], steps: [hire]}
  refill: {task: carry-on, pre: [army $k >= 1], order_by: army $k, steps: [train $k]}
  rebuild: {task: carry-on, params: {k: kind}, steps: [train $k]}

initial: [sighted = archer, garrison = archer]

rules:
  play: {when: [turn < 30], goal: {task: carry-on}}

agent: {expectations: state, damping: false}

simulation: {game: skirmish}
