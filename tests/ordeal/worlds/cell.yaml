# A pause, a halt whose cause goes away, and an abort whose cause does not.
objects: {seam: [s1, s2, s3, s4]}
variables:
  welds: {args: [seam], value: number}
  gas: {}
  intruder: {}
  fumes: {}
actions:
  gas-on: {effects: [gas], timeout: 4s}
  gas-off: {effects: [not gas], timeout: 4s}
  weld: {params: {s: seam}, effects: [welds $s += 1], duration: 2s, timeout: 5s}
  brake: {timeout: 4s, repeatable: true}
  vent: {timeout: 4s, repeatable: true}
methods:
  shielded: {task: weld-all, steps: [gas-on, weld s1, weld s2, weld s3], finally: [gas-off]}
rules:
  someone-inside: {when: [intruder], do: [brake], then: halt}
  smoky: {when: [fumes], do: [vent]}
initial: [forall $s welds $s = 0]
goals:
  batch: {task: weld-all}
simulation:
  start: 2027-06-01 12:00
  surprises:
    - {at: 5s, set: [fumes]}
    - {at: 9s, set: [intruder]}
    - {at: 14s, set: [not intruder]}
  expect: {at_end: [not gas]}
