# The knowledge under which journal-1.jsonl was written.
objects: {bed: [b1]}
variables:
  open: {args: [bed]}
  notes: {value: number, internal: true}
actions:
  open-valve: {params: {b: bed}, effects: [open $b]}
  close-valve: {params: {b: bed}, effects: [not open $b]}
  note: {params: {b: bed}, effects: [notes += 1]}
methods:
  round: {task: tend $b, steps: [note $b, water $b, note $b]}
  soak: {task: water $b, steps: [open-valve $b, wait 5min], finally: [close-valve $b]}
initial: [notes = 0]
