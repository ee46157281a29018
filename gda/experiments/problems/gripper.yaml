# A robot whose hands each hold one ball.
types: {ball: object, room: object, hand: object}
variables:
  position: {value: room}
  at: {args: [ball, room]}
  free: {args: [hand]}
  holds: {args: [hand, ball]}
actions:
  move:
    params: {to: room}
    effects: [position = $to]
  pick:
    params: {ball: ball, room: room, hand: hand}
    pre: [at $ball $room, position = $room, free $hand]
    effects: [holds $hand $ball, not at $ball $room, not free $hand]
  drop:
    params: {ball: ball, room: room, hand: hand}
    pre: [holds $hand $ball, position = $room]
    effects: [at $ball $room, free $hand, not holds $hand $ball]
