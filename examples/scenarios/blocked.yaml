# The hall closes as the robot sets off for it.
surprises:
  - {during: drive $from hall, set: [blocked hall]}
