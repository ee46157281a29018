# Steps that leave no sign, a counter that would show a double run, and an urgent order.
objects: {patient: [ann, bob, cy]}
variables:
  level: {value: number}
  sealed: {}
  charted: {args: [patient]}
actions:
  dose: {params: {p: patient}, timeout: 4s}
  chime: {params: {p: patient}, timeout: 4s, repeatable: true}
  chart: {params: {p: patient}, effects: [charted $p], timeout: 4s}
  pour: {effects: [level += 1], timeout: 4s}
  seal: {effects: [sealed], timeout: 4s}
methods:
  treatment: {task: treat $p, steps: [dose $p, chime $p, chart $p]}
  three-measures: {task: fill, steps: [pour, pour, pour, seal]}
initial: [level = 0]
goals:
  first: {task: treat ann}
simulation: {start: 2027-06-01 12:00}
