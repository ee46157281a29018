# Nested and unordered methods, and progress that only the agent's own bookkeeping holds.
objects: {jar: [j1, j2]}
variables:
  chopped: {}
  boiled: {sense: {cost: 1}}
  salted: {internal: true}
  laid: {}
  served: {}
  labelled: {args: [jar], internal: true}
actions:
  chop: {effects: [chopped], timeout: 4s}
  boil: {pre: [chopped], effects: [boiled], duration: 2s, timeout: 5s}
  salt: {effects: [salted], timeout: 4s}
  wipe: {timeout: 4s, repeatable: true}
  lay: {effects: [laid], timeout: 4s}
  serve: {pre: [boiled, salted, laid], effects: [served], timeout: 4s}
  label: {params: {j: jar}, effects: [labelled $j], timeout: 4s}
methods:
  meal:
    task: dine
    ordered: false
    steps:
      - {task: serve, after: [food, table]}
      - {name: food, task: cook}
      - {name: table, task: set-table}
  cooking: {task: cook, ordered: false, steps: [boil, chop, salt]}
  setting: {task: set-table, steps: [wipe, lay]}
goals:
  dinner: {task: dine}
simulation:
  start: 2027-06-01 12:00
  initial: [not boiled]
