# A vehicle takes pallets from the racks to the loading bays, as orders come in.
format: 1
name: warehouse

types: {pallet: object}

csv:
  warehouse-aisles.csv:
    objects: {node: [$from, $to]}
    facts: [aisle $from $to, length $from $to = $metres]
  warehouse-places.csv:
    facts: [rack $node = $rack, bay $node = $bay, charger $node = $charger]

variables:
  position: {value: node}
  battery: {value: number, deadband: 0.5}
  estop: {}
  blocked: {args: [node]}
  place: {args: [pallet], value: node}
  carrying: {args: [pallet]}
  loaded: {}
  aisle: {args: [node, node], symmetric: true, internal: true}
  length: {args: [node, node], value: number, symmetric: true, internal: true}
  rack: {args: [node], internal: true}
  bay: {args: [node], internal: true}
  charger: {args: [node], internal: true}

actions:
  drive:
    params: {from: node, to: node}
    pre: [position = $from, aisle $from $to, not blocked $to, battery >= 1]
    effects: [position = $to, battery -= 0.02 * length $from $to +- 0.01]
    cost: length $from $to
    duration: 0.5s * length $from $to
  pick:
    params: {p: pallet}
    pre: [place $p = position, not loaded]
    effects: [carrying $p, loaded, unknown place $p]
    duration: 8s
  drop:
    params: {p: pallet, n: node}
    pre: [carrying $p, position = $n]
    effects: [place $p = $n, not carrying $p, not loaded]
    duration: 8s
  charge:
    pre: [charger position]
    effects: [battery = 100]
    duration: 20min
    timeout: 1h

methods:
  deliver:
    achieves: [place $p = $to]
    pre: [carrying $p]
    steps:
      - achieve: [position = $to]
      - drop $p $to
  fetch:
    achieves: [place $p = $to]
    pre: [place $p = $from, not loaded]
    steps:
      - achieve: [position = $from]
      - pick $p
      - achieve: [place $p = $to]
  set-down-first:                 # an urgent order may find another pallet on the forks
    achieves: [place $p = $to]
    pre: [carrying $other, $other != $p]
    steps:
      - drop $other position
      - achieve: [place $p = $to]
  go-and-charge:
    task: recharge
    pre: [charger $n]
    steps:
      - achieve: [position = $n]
      - charge

rules:
  top-up:
    when: [battery < 20]
    goal: {task: recharge, priority: 100}

hold_when: [estop]

initial:
  - position = A1
  - battery = 100

# An order is a message on the `goal` topic:
#   {"name": "o17", "achieve": ["place p17 = A5"],
#    "objects": {"pallet": ["p17"]}, "facts": {"place p17": "K12"}}
simulation:
  surprises:
    - every: 100s
      times: 12
      add: {p: pallet}
      when: [rack $from, bay $to]
      set: [place $p = $from]
      goal: {achieve: [place $p = $to]}
    - {every: 30s, when: [place $p = $n, bay $n], forget: [$p]}     # a lorry takes it away
    - {at: 4min, operator: pause}
    - {at: 9min, set: [position = H10]}                             # someone moves the vehicle
    - {at: 14min, operator: resume}
  expect:
    achieved: {order: 12}
