# A robot takes a sample to the lab, while corridors close, parcels slip and its battery sags.
format: 1
name: courier

objects:
  room: [dock, hall, yard, store, lab]
  parcel: [sample]

variables:
  position: {value: room}
  battery: {value: number}
  door: {args: [room, room]}
  charger: {args: [room]}
  blocked: {args: [room]}
  reported: {args: [room]}
  at: {args: [parcel, room]}
  carrying: {args: [parcel]}

actions:
  drive:
    params: {from: room, to: room}
    pre: [position = $from, door $from $to, not blocked $to, battery >= 5]
    effects: [position = $to, battery -= 5 +- 1]
    timeout: 30s
  pick:
    params: {p: parcel, r: room}
    pre: [position = $r, at $p $r]
    effects: [carrying $p, not at $p $r]
  drop:
    params: {p: parcel, r: room}
    pre: [position = $r, carrying $p]
    effects: [at $p $r, not carrying $p]
  charge:
    params: {r: room}
    pre: [position = $r, charger $r]
    effects: [battery = 100]
    timeout: 10min
  report:
    params: {r: room}
    effects: [reported $r]

methods:
  fetch-and-deliver:
    achieves: [at $p $to]
    pre: [at $p $from]
    steps:
      - achieve: [position = $from]
      - pick $p $from
      - achieve: [position = $to]
      - drop $p $to
  recharge-at-a-charger:
    task: recharge
    pre: [charger $r]
    steps:
      - achieve: [position = $r]
      - charge $r

explanations:
  room-blocked: {observed: [blocked $r]}
  parcel-slipped: {observed: [not carrying $p]}

rules:
  tell-the-operator:
    explanation: room-blocked
    goal: {achieve: [reported $r], priority: 5}
  top-up:
    when: [battery < 30]
    goal: {task: recharge, priority: 10}

initial:
  - position = dock
  - battery = 100
  - charger dock
  - at sample store
  - door dock hall
  - door hall dock
  - door dock yard
  - door yard dock
  - door hall store
  - door store hall
  - door yard store
  - door store yard
  - door store lab
  - door lab store

goals:
  deliver-sample: {achieve: [at sample lab], priority: 1}

# Only the simulator reads this. The first surprise always happens; the seed decides the others.
simulation:
  surprises:
    - during: drive dock $to
      set: [blocked $to]
    - during: pick
      fail: the gripper jammed
      probability: 0.3
    - during: drive $from $to
      when: [carrying $p]
      set: [not carrying $p, at $p $from]
      probability: 0.3
    - when: [carrying $p, position = store]
      set: [battery = 25]
      probability: 0.3
