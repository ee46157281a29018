# One pallet to move.
objects: {pallet: [p1]}
initial: [place p1 = A2]
goals: {first: {achieve: [place p1 = A3]}}
