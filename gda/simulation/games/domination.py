"""Domination: two teams of bots take posts from each other, and each post scores every turn."""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass, field
from itertools import cycle, islice, product
from random import Random

from gda.knowledge.values import Fact, Value
from gda.simulation.games.game import WAIT, Game, Order

POSTS, BOTS = 7, 18
FORCES = {"scout": 1, "squad": 4, "pack": 10}

_COVER = 2
"""A guard's fire counts for that of so many bots in the open."""
_STEALTH = 0.3
"""The chance that a scout slips past a post's guards, and locks them out."""
QUIET, SHOTS, BARRAGE = _NOISES = 0, 1, 2


@dataclass
class Team:
    posts: list[int]
    """Those that it holds, the oldest first."""
    enemy_posts: list[int]
    busy: Counter[int] = field(default_factory=Counter)
    """The bots that were sent in the last turn, by post. They stay there for this one."""
    free: int = BOTS
    """Those neither busy nor just fallen. They guard the other posts unless they are sent."""
    front: int = POSTS // 2
    """Where the enemy last attacked."""
    losses: int = 0
    stands: int = 0
    news: str = ""
    """`lost` or `stood`, if the enemy attacked in the last turn."""
    noise: int = QUIET
    blips: int = 0


class _Lineup:
    """Where a team's bots are in one turn."""

    def __init__(self, team: Team, order: Order, targets: list[int]) -> None:
        self.team, self.held, self.sneaks = team, list(team.posts), order[-1] == "scout"
        self.force = min(team.free, FORCES[order[1]]) if targets else 0
        self.sent = _spread(self.force, targets)
        self.exposed = team.busy + self.sent
        unmanned = [post for post in team.posts if post not in team.busy]
        self.guards = _spread(team.free - self.force, unmanned)
        self.fallen = 0

    def fire(self, post: int) -> int:
        return self.exposed[post] + _COVER * self.guards[post]

    def lose_one(self, post: int) -> None:
        (self.exposed if self.exposed[post] else self.guards)[post] -= 1
        self.fallen += 1


class Domination(Game[Team]):
    orders = (WAIT, *product(("retake", "flank", "sweep"), FORCES))

    def __init__(self, dice: Random) -> None:
        super().__init__(dice)
        west, east = list(range(POSTS // 2)), list(range(POSTS - 1, POSTS // 2, -1))
        self.sides = Team(west, east), Team(east, west)

    def play(self, first: Order, second: Order) -> None:
        ours, theirs = (
            _Lineup(team, order, self._targets(team, order[0]))
            for team, order in zip(self.sides, (first, second), strict=True)
        )
        for post in sorted(ours.sent + theirs.sent):
            self._fight(post, ours, theirs)
        for own, other in (ours, theirs), (theirs, ours):
            own.team.busy = own.sent & own.exposed
            own.team.free = BOTS - own.team.busy.total() - own.fallen
            self._hear(own.team, [post for post in other.sent if post in own.held], other.force)
        self.lead += len(ours.team.posts) - len(theirs.team.posts)

    def facts(self) -> dict[Fact, Value]:
        team = self.sides[0]
        names = "free", "losses", "stands", "noise", "blips"
        numbers = {name: getattr(team, name) for name in names}
        numbers |= {"ours": len(team.posts), "theirs": len(team.enemy_posts)}
        return {(name,): float(number) for name, number in numbers.items()}

    def _targets(self, team: Team, verb: str) -> list[int]:
        if verb == "retake":
            return [team.front]
        if verb == "wait":
            return []
        others = [post for post in range(POSTS) if post not in team.posts]
        behind = [post for post in others if post != team.front] or others
        return self.dice.sample(behind, min(len(behind), 3 if verb == "sweep" else 1))

    def _fight(self, post: int, ours: _Lineup, theirs: _Lineup) -> None:
        """Until one team has the post to itself. Each shot is a side's by its share of the fire."""
        for own, other in (ours, theirs), (theirs, ours):
            is_sneaking = own.sneaks and post in own.sent and not other.exposed[post]
            if is_sneaking and self.dice.random() < _STEALTH:
                del other.guards[post]
        while (these := ours.fire(post)) and (those := theirs.fire(post)):
            (theirs if self.dice.random() * (these + those) < these else ours).lose_one(post)
        winner, loser = (ours.team, theirs.team) if these else (theirs.team, ours.team)
        if post not in winner.posts:
            winner.posts.append(post)
        if post in loser.posts:
            loser.posts.remove(post)

    def _hear(self, team: Team, attacked: list[int], force: int) -> None:
        lost = [post for post in attacked if post not in team.posts]
        team.news = "lost" if lost else "stood" if attacked else ""
        if attacked:
            team.front = (lost or attacked)[0]
            team.losses += bool(lost)
            team.stands += not lost
            noise = _NOISES[(force > FORCES["scout"]) + (force > FORCES["squad"])]
            team.noise = self.glimpse(noise, _NOISES, 0.85)
            team.blips = max(0, force + self.dice.randint(-3, 3))


def _spread(count: int, posts: list[int]) -> Counter[int]:
    return Counter(islice(cycle(posts), count))
