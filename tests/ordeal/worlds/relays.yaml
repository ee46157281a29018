# Devices with no ids: two relays that send bare words, and a doser that numbers its reports.
objects: {bed: [a, b], patient: [ann, bob]}
variables:
  flowing: {args: [bed]}
  level: {value: number}
  sealed: {}
actions:
  open: {params: {b: bed}, effects: [flowing $b], timeout: 4s}
  close: {params: {b: bed}, effects: [not flowing $b], timeout: 4s, repeatable: false}
  pour: {effects: [level += 1], timeout: 4s}
  seal: {effects: [sealed], timeout: 4s}
  dose: {params: {p: patient}, timeout: 4s}
  chime: {params: {p: patient}, timeout: 4s, repeatable: true}
methods:
  soaking: {task: soak $b, steps: [open $b, {wait: 3s}], finally: [close $b]}
  two-measures: {task: fill, steps: [pour, pour, seal]}
  treatment: {task: treat $p, steps: [chime $p, dose $p]}
initial: [level = 0]
goals:
  first: {task: treat ann}
agent: {retries: 12}     # with no ids, a lost message looks like a failure
mqtt:
  devices:
    relays:
      availability: lwt
      facts:
        - {fact: flowing $b, topic: stat/flowing/$b, get: get/flowing/$b}
      actions:
        open $b: {topic: do/open/$b}
        close $b: {topic: do/close/$b}
    doser:
      availability: lwt
      sequence: n
      facts:
        - {fact: level, topic: json/level, path: value, get: get/level}
        - {fact: sealed, topic: json/sealed, path: value}     # it cannot be asked
      actions:
        pour: {topic: do/pour, reply: done/pour}
        seal: {topic: do/seal}
        dose $p: {topic: do/dose/$p, reply: done/dose/$p}
        chime $p: {topic: do/chime/$p, reply: done/chime/$p}
simulation:
  start: 2027-06-01 12:00
  expect:
    always: ["(count $b flowing $b) <= 1"]
    at_end: [not flowing $b]
