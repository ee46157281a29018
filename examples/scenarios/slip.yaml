# The parcel slips as the robot leaves a room.
surprises:
  - {during: drive $from $to, when: [carrying $p], set: [not carrying $p, at $p $from]}
