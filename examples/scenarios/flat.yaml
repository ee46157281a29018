# The battery drops too low to drive on.
surprises:
  - {when: [carrying sample], set: [battery = 3]}
