# What any pyrobosim robot can do. The bridge adds the objects and the map of its world.
format: 1

types:
  site: object
  room: site
  fixture: site                 # what can be opened and closed
  hallway: fixture
  spot: fixture                 # where items lie: pyrobosim's object spawn
  item: object

variables:
  position: {value: site}
  in-room: {value: room}        # in a hallway, the room at its nearer end
  battery: {value: number}
  closed: {args: [fixture]}
  locked: {args: [fixture]}
  at: {args: [item], value: spot}
  holding: {args: [item]}
  busy-hand: {}
  searched: {args: [spot]}
  within: {args: [site, room], internal: true}
  joins: {args: [hallway, room, room], internal: true}
  span: {args: [hallway], value: number, internal: true}
  charges: {args: [site], internal: true}

axioms:
  lies-in: {params: {i: item, r: room}, holds: [at $i = $s, within $s $r]}

actions:
  navigate:
    params: {to: site}
    pre: [within $to in-room]
    effects: [position = $to, if charges $to then battery = 100]
    timeout: 10min
    repeatable: true
  cross:
    params: {h: hallway, from: room, to: room}
    pre: [in-room = $from, joins $h $from $to, not closed $h]
    effects: [in-room = $to, position = $h]
    cost: span $h
    timeout: 10min
  pick:
    params: {i: item, s: spot}
    pre: [position = $s, at $i = $s, not closed $s, not busy-hand]
    effects: [holding $i, busy-hand, unknown at $i]
  place:
    params: {i: item, s: spot}
    pre: [position = $s, holding $i, not closed $s]
    effects: [at $i = $s, not holding $i, not busy-hand]
  detect:
    params: {s: spot}
    pre: [position = $s, not closed $s]
    effects: [searched $s]
    repeatable: true
  find:                         # a hope: it fails if the item is elsewhere, and the agent plans again
    params: {i: item, s: spot}
    pre: [position = $s, not closed $s, not searched $s, unknown at $i, not holding $i]
    effects: [searched $s, at $i = $s]
    repeatable: true
  open:
    params: {f: fixture}
    pre: [position = $f, closed $f, not locked $f, not busy-hand]
    effects: [not closed $f]
    repeatable: true
  close:
    params: {f: fixture}
    pre: [position = $f, not closed $f, not locked $f, not busy-hand]
    effects: [closed $f]
    repeatable: true

methods:
  fetch-and-carry:
    achieves: [at $i = $s]
    steps:
      - achieve: [holding $i]
      - achieve: [holding $i, position = $s, not closed $s]
      - place $i $s
  bring-in:
    params: {s: spot}
    achieves: [lies-in $i $r]
    pre: [within $s $r]
    steps: [{achieve: [at $i = $s]}]
  look-at:
    achieves: [searched $s]
    steps: [{achieve: [position = $s, not closed $s]}, detect $s]

explanations:
  way-closed: {params: {h: hallway}, observed: [closed $h]}
  way-locked: {params: {h: hallway}, observed: [locked $h]}
