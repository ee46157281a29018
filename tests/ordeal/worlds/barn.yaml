# Schedules: times of day, a time after the start, and one goal for each object.
timezone: UTC
objects: {cow: [daisy, bella]}
variables:
  pails: {args: [cow], value: number}
actions:
  feed: {timeout: 4s}
  ring: {timeout: 4s}
  milk: {params: {c: cow}, effects: [pails $c += 1], duration: 2s, timeout: 5s}
initial: [forall $c pails $c = 0]
goals:
  meals: {task: feed, at: ["12:00:02", "12:00:12", "12:00:25"], within: 1h}
  once: {task: ring, at: 6s, within: 1h}
  milking: {params: {c: cow}, task: milk $c, at: "12:00:08", within: 1h}
simulation: {start: 2027-06-01 12:00}
