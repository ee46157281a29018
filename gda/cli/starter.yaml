# A robot that cleans rooms. Edit it into your own, and run `gda check` on it as you go.
format: 1
name: cleaner                   # its topics are gda/cleaner/...

objects:
  room: [hall, kitchen, study]

variables:                      # true or false, unless `value` says otherwise
  position: {value: room}
  dirty: {args: [room]}
  bin: {value: number}

actions:                        # what the robot can be told to do
  go:
    params: {to: room}
    pre: [position != $to]
    effects: [position = $to]
  sweep:
    params: {r: room}
    pre: [position = $r, bin < 100]
    effects: [not dirty $r, bin += 20 +- 5]
  empty-bin:
    pre: [position = hall]
    effects: [bin = 0]

methods:                        # optional: a goal with no method is planned by search
  go-and-sweep:
    achieves: [not dirty $r]
    steps:
      - achieve: [position = $r]
      - sweep $r

explanations:                   # names for surprises
  new-mess: {observed: [dirty $r]}

rules:                          # when the agent gives itself a goal
  make-room:
    when: [bin > 70]
    goal: {achieve: [bin = 0], priority: 5}

initial:
  - position = hall
  - bin = 0
  - dirty kitchen
  - dirty study

goals:
  clean-up: {achieve: [not dirty kitchen, not dirty study]}

simulation:                     # only the simulator reads this
  surprises:
    - during: sweep study
      set: [dirty kitchen]
