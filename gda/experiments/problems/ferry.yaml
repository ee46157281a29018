# A ferry that takes one car at a time between any two ports.
types: {car: object, port: object}
variables:
  ferry-at: {args: [port]}
  at: {args: [car, port]}
  aboard: {args: [car]}
  empty: {}
actions:
  sail:
    params: {from: port, to: port}
    pre: [ferry-at $from, $from != $to]
    effects: [ferry-at $to, not ferry-at $from]
  board:
    params: {car: car, port: port}
    pre: [at $car $port, ferry-at $port, empty]
    effects: [aboard $car, not at $car $port, not empty]
  debark:
    params: {car: car, port: port}
    pre: [aboard $car, ferry-at $port]
    effects: [at $car $port, empty, not aboard $car]
