# The first pick fails.
surprises:
  - {during: pick, fail: the gripper jammed}
