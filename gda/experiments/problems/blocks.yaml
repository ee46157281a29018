# One hand, and a table with room for every block.
types: {block: object}
variables:
  on: {args: [block, block]}
  on-table: {args: [block]}
  clear: {args: [block]}
  holding: {args: [block]}
  hand-empty: {}
actions:
  pick-up:
    params: {x: block}
    pre: [clear $x, on-table $x, hand-empty]
    effects: [holding $x, not on-table $x, not clear $x, not hand-empty]
  put-down:
    params: {x: block}
    pre: [holding $x]
    effects: [on-table $x, clear $x, hand-empty, not holding $x]
  stack:
    params: {x: block, y: block}
    pre: [holding $x, clear $y]
    effects: [on $x $y, clear $x, hand-empty, not holding $x, not clear $y]
  unstack:
    params: {x: block, y: block}
    pre: [on $x $y, clear $x, hand-empty]
    effects: [holding $x, clear $y, not on $x $y, not clear $x, not hand-empty]
