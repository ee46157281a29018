# The rooms, hallways and furniture come from the world. The items are known only from here.
objects:
  seedling: [basil]
  trowel: [old-trowel]

initial:
  - at basil = staging          # nobody remembers where the trowel is

goals:
  bring-basil: {achieve: [at basil = desk], priority: 2}
  return-trowel: {achieve: [at old-trowel = staging], priority: 1}

rules:
  top-up:
    when: [battery < 30]
    goal: {achieve: [battery = 100], priority: 10}

agent:
  retries: 20                   # this gripper misses more often than not
  backoff: 1ms
