# A greenhouse is watered each morning, and aired when it gets too hot.
format: 1
name: greenhouse
timezone: Europe/Berlin

objects:
  bed: [tomatoes, herbs]

variables:
  open: {args: [bed]}
  thirst: {args: [bed], value: number, internal: true}      # minutes of water a day
  moisture: {args: [bed], value: number, deadband: 3}
  temperature: {value: number, deadband: 1, max_age: 10min}
  venting: {}
  tank-empty: {debounce: 2min}    # the float switch chatters

actions:
  open-valve:
    params: {b: bed}
    pre: [not tank-empty]
    effects: [open $b]
  close-valve:
    params: {b: bed}
    effects: [not open $b]
    repeatable: true
  open-vent: {effects: [venting], duration: 20s}
  close-vent: {effects: [not venting], duration: 20s}

methods:
  bed-by-bed:
    task: water-all
    steps: [water tomatoes, water herbs]
  soak:
    task: water $b
    pre: [moisture $b < 80]
    steps:
      - open-valve $b
      - wait: 1min * thirst $b
    finally: [close-valve $b]
  wet-enough:
    task: water $b
    pre: [moisture $b >= 80]

always:
  - (count $b open $b) <= 1       # the pump serves one bed at a time

rules:
  too-hot:
    when: [temperature > 30 or unknown temperature]
    goal: {achieve: [venting], priority: 5}
  cool-again:
    when: [temperature < 24]
    goal: {achieve: [not venting], priority: 5}
  dry-pump:
    when: [tank-empty, open $b]
    do: [close-valve $b]

initial:
  - thirst tomatoes = 10
  - thirst herbs = 4
  - forall $b moisture $b = 50
  - temperature = 20

goals:
  morning: {task: water-all, at: "06:00", within: 2h}

simulation:
  start: 2027-03-25 00:00         # the clocks go forward on the 28th
  for: 7d
  sensors:
    moisture: {every: 1min, noise: 1}
    temperature: {every: 1min, noise: 0.4}
    tank-empty: {every: 1min, glitch: 0.001}
  surprises:
    - {every: 1h, set: [forall $b moisture $b -= 0.05 * thirst $b]}
    - {every: 1min, when: [open $b], set: [moisture $b += 1.2]}
    - {at: "13:00", every: 1d, set: [temperature = 33]}
    - {at: "18:00", every: 1d, set: [temperature = 20]}
    - {at: "2027-03-27 06:04", set: [temperature = 33]}     # in the middle of the watering
    - {at: "08:00", every: 1d, expect: [not open $b]}
  expect:
    achieved: {morning: 7}
    actions: {open-valve herbs: 7}
    discrepancies: 0
    at_end: [not open $b]
