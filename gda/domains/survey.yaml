# An underwater vehicle surveys its waypoints and looks into whatever it finds there.
format: 1
name: survey

types: {waypoint: place, contact: object}
objects:
  place: [home]
  waypoint: [w1, w2, w3, w4, w5, w6]

variables:
  position: {value: place}
  battery: {value: number, tolerance: 0.5}
  submerged: {}
  leak: {max_age: 30s}            # unknown once the sensor has been quiet for this long
  surveyed: {args: [waypoint]}
  site: {args: [contact], value: waypoint}
  identified: {args: [contact]}
  x: {args: [place], value: number, internal: true}
  y: {args: [place], value: number, internal: true}

axioms:
  energy:                         # what a transit usually takes
    params: {a: place, b: place}
    value: 3 * (abs (x $a - x $b) + abs (y $a - y $b))

actions:
  dive:
    pre: [not submerged, not leak]
    effects: [submerged]
  surface:
    effects: [not submerged]
    repeatable: true
    duration: 20s
  transit:
    params: {from: place, to: place}
    pre: [position = $from, $from != $to, submerged]
    effects: [position = $to, battery -= energy $from $to +- 0.15 * energy $from $to]
    cost: energy $from $to
    duration: 10s * energy $from $to
    timeout: 20min
  scan:
    params: {w: waypoint}
    pre: [position = $w, submerged]
    effects: [surveyed $w, battery -= 6 +- 2]
    duration: 45s
  inspect:
    params: {c: contact}
    pre: [position = site $c, submerged]
    effects: [identified $c, battery -= 4 +- 2]
    duration: 30s
  recharge:
    pre: [position = home, not submerged]
    effects: [battery = 100]
    duration: 30min
    timeout: 1h

methods:
  go-and-scan:
    achieves: [surveyed $w]
    steps:
      - achieve: [position = $w, submerged]
      - scan $w

always:
  - battery >= 1.2 * (energy position home) + 2

rules:
  investigate:                    # one goal for each contact, as it turns up
    when: [not identified $c]
    goal: {achieve: [identified $c], priority: 5}
  leaking:
    when: [leak or unknown leak]
    do: [surface]
    then: halt

initial:
  - position = home
  - battery = 100
  - x home = 0 and y home = 0
  - x w1 = 2 and y w1 = 1
  - x w2 = 4 and y w2 = 1
  - x w3 = 6 and y w3 = 1
  - x w4 = 6 and y w4 = 3
  - x w5 = 4 and y w5 = 3
  - x w6 = 2 and y w6 = 3

goals:
  cover: {achieve: [forall $w surveyed $w], priority: 1}
  come-home: {achieve: [position = home, not submerged, forall $w surveyed $w]}

simulation:
  sensors:
    battery: {noise: 0.5}
  surprises:
    - {during: scan w2, add: {c: contact}, set: [site $c = w2]}
    - {during: scan $w, add: {c: contact}, set: [site $c = $near], probability: 0.3, times: 4}
  expect:
    always: [battery >= 1.15 * (energy position home)]
    at_end: [surveyed $w, identified $c, position = home, not submerged]
