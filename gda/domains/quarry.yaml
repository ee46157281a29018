# A truck hauls loads between sites. Its model is right on average, and knows nothing of what the
# ground, the rain and the load do to a drive. The sites come from quarry.py.
format: 1
name: quarry

objects:
  site: [pit, crusher, screen, washer, stockpile, tip, gate, siding, ramp, pond, yard, bench]
  surface: [firm, gravel, clay]
  crew: [early, late, night]

variables:
  position: {value: site}
  battery: {value: number, tolerance: 0.5}
  load: {value: number}
  wet: {}
  ground: {args: [site], value: surface}
  length: {args: [site, site], value: number, symmetric: true, internal: true}
  # These have no bearing on anything.
  wind: {value: number}
  dust: {value: number}
  radio: {}
  shift: {value: crew}
  lit: {args: [site]}
  height: {args: [site], value: number, internal: true}
  # The simulator's own notes, which the agent never hears of.
  driving: {internal: true}
  origin: {value: site, internal: true}
  tipped: {value: number, internal: true}
  luck: {value: number, internal: true}

actions:
  drive:
    params: {from: site, to: site}
    pre: [position = $from, $from != $to]
    effects: [position = $to, battery -= 1.9 * length $from $to]
  exchange:                       # tips the load, and takes on whatever waits there
    params: {s: site}
    pre: [position = $s]
    effects: [load = 5 +- 5, battery -= 1.5]
  charge:
    effects: [battery = 100]

methods:
  charge-first:
    task: haul $s
    pre: [battery < 40]
    steps: [charge, haul $s]
  drive-there:
    task: haul $s
    pre: [position = $from, $from != $s]
    steps: [drive $from $s, exchange $s]
  there-already:
    task: haul $s
    steps: [exchange $s]

initial: [position = pit, battery = 100, load = 5, wind = 5, dust = 50, shift = early]

goals:
  first-load: {task: haul crusher}

agent: {expectations: informed, retries: 20}

simulation:
  initial: [tipped = -1]
  surprises:
    - {during: drive $a $b, times: 1000000, set: [driving, origin = $a, luck = 0.5 +- 0.5]}
    - {during: exchange, times: 1000000, set: [tipped = load]}
    - {during: exchange, times: 1000000, set: [not wet, not radio, wind = 5 +- 5, dust = 50 +- 50]}
    - {during: exchange, times: 1000000, probability: 0.4, set: [wet]}
    - {during: exchange, times: 1000000, probability: 0.5, set: [radio]}
    - {during: exchange, times: 1000000, probability: 0.3, set: [shift = $c]}
    - when: [driving, ground position = firm]
      times: 1000000
      set: [battery += (0.9 - 0.08 * load) * length origin position +- 0.5]
    - when: [driving, ground position = gravel]
      times: 1000000
      set: [battery += (0.5 - 0.08 * load) * length origin position +- 0.5]
    - when: [driving, ground position = clay]
      times: 1000000
      set: [battery += (-0.1 - 0.08 * load) * length origin position +- 0.5]
    - when: [driving, wet, ground position = gravel, luck < 0.15]
      times: 1000000
      set: [position = origin, not driving]
    - when: [driving, wet, ground position = clay, luck < 0.1 + 0.05 * load]
      times: 1000000
      set: [position = origin, not driving]
    - {when: [driving], times: 1000000, set: [not driving]}
    - {when: [tipped >= 0], times: 1000000, set: [battery += 1.5 - 0.3 * tipped +- 0.2, tipped = -1]}
    - {during: exchange $here, when: [$s != $here], times: 300, goal: {task: haul $s}}
