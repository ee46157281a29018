# A domination game, played by hand-written rules. The seed picks the opponent.
format: 1
name: domination
include: rules/domination.yaml

axioms:
  many: {holds: [blips >= 8 or (blips = 7 and noise = 2)]}
  lone: {holds: [blips = 0 or (blips <= 4 and noise = 0)]}

explanations:
  sneaked: {observed: [losses > 0, lone]}
  assaulted: {observed: [losses > 0, not lone, not many]}
  stormed: {observed: [losses > 0, many]}
  probed: {observed: [stands > 0, not many]}
  overreached: {observed: [stands > 0, many]}

rules:                            # a probe is best left unanswered
  evict: {explanation: sneaked, goal: {task: recover, priority: 1}}
  hit-back: {explanation: assaulted, goal: {task: recover, priority: 1}}
  go-behind: {explanation: stormed, goal: {task: overrun, priority: 1}}
  follow-up: {explanation: overreached, goal: {task: overrun, priority: 1}}

methods:
  recovering: {task: recover, steps: [retake squad]}
  overrunning: {task: overrun, steps: [sweep pack]}
  outflanking: {task: outflank, steps: [flank scout]}
