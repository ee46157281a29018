# The battery sags while the robot is carrying the sample.
surprises:
  - {when: [carrying sample], set: [battery = 25]}
