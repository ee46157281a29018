# `finally` around waits, one inside another, and steps with no sign inside both.
objects: {bed: [a, b]}
variables:
  flowing: {args: [bed]}
  pumping: {}
  injected: {value: number}
actions:
  open: {params: {b: bed}, effects: [flowing $b], timeout: 4s}
  close: {params: {b: bed}, effects: [not flowing $b], timeout: 4s}
  pump-on: {effects: [pumping], timeout: 4s}
  pump-off: {effects: [not pumping], timeout: 4s}
  inject: {pre: [pumping], effects: [injected += 1], timeout: 4s}
  stir: {timeout: 4s}
  dash: {timeout: 4s, repeatable: false}
  rinse: {timeout: 4s, repeatable: true}
methods:
  soaking: {task: soak $b, steps: [open $b, {wait: 3s}], finally: [close $b]}
  under-pressure: {task: fertilise, steps: [pump-on, mix], finally: [pump-off]}
  mixing: {task: mix, steps: [inject, stir, dash, {wait: 2s}], finally: [rinse]}
initial: [injected = 0]
goals:
  feed: {task: fertilise}
simulation:
  start: 2027-06-01 12:00
  expect:
    always: ["(count $b flowing $b) <= 1", "if pumping then (count $b flowing $b) = 0"]
    at_end: [not flowing $b, not pumping]
