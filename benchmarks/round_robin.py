"""How each game's scripts do against each other and against random orders.

python benchmarks/round_robin.py [GAMES]
"""

import sys
from random import Random

from gda.experiments.intervals import mean
from gda.simulation.games.catalogue import GAMES
from gda.simulation.games.game import Match


def lead(rules, players, first, second, seed):
    match, dice = Match(rules, players, second, seed), Random(f"first {seed}")
    while not match.is_over:
        match.play(players[first](match.game.sides[0], dice))
    return match.game.lead


def main(games):
    for name, (rules, scripts) in GAMES.items():
        players = {**scripts, "random": lambda _, dice, rules=rules: dice.choice(rules.orders[1:])}
        print(f"\n| {name} | {' | '.join(players)} |\n|{'---|' * (len(players) + 1)}")
        reach = 0.0
        for first in scripts:
            leads = [
                mean([lead(rules, players, first, second, seed) for seed in range(games)])
                for second in players
            ]
            reach = max(reach, *(each.high - each.value for each in leads))
            print(f"| `{first}` | {' | '.join(f'{each.value:z.0f}' for each in leads)} |")
        print(f"The 95% intervals reach at most {reach:.1f} either way.")


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 200)
