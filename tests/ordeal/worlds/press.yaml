# A method with `finally` is preempted, by an order and by a door that keeps swinging open.
objects: {part: [p1, p2]}
variables:
  clamped: {args: [part]}
  stamps: {args: [part], value: number}
  packed: {args: [part]}
  shut: {}
actions:
  clamp: {params: {p: part}, effects: [clamped $p], timeout: 4s}
  stamp: {params: {p: part}, pre: [clamped $p], effects: [stamps $p += 1], duration: 2s, timeout: 5s}
  release: {params: {p: part}, effects: [not clamped $p], timeout: 4s}
  pack: {params: {p: part}, effects: [packed $p], timeout: 4s}
  close: {effects: [shut], timeout: 4s}
methods:
  making: {task: make $p, steps: [press $p, pack $p]}
  pressing: {task: press $p, steps: [clamp $p, stamp $p, {wait: 2s}], finally: [release $p]}
initial: [shut, forall $p stamps $p = 0]
goals:
  slow: {task: make p1}
simulation:
  start: 2027-06-01 12:00
  surprises: [{every: 8s, times: 4, set: [not shut]}]
  expect:
    always: ["(count $p clamped $p) <= 1"]
    at_end: [not clamped $p]
