from collections import Counter
from random import Random
from statistics import fmean

import pytest

import gda
from gda.errors import InputError
from gda.experiments.rehearsal import rehearse, world
from gda.simulation.games.catalogue import GAMES
from gda.simulation.games.domination import BOTS, POSTS, Domination
from gda.simulation.games.game import TURNS, WAIT, Match
from gda.simulation.games.skirmish import FULL_SQUAD, Skirmish


def after(rules, seed, *turns):
    game = rules(Random(seed))
    for game.turn, orders in enumerate(turns):
        game.play(*[tuple(order.split()) for order in orders])
    return game


def mean_lead(rules, *turns):
    return fmean(after(rules, seed, *turns).lead for seed in range(100))


@pytest.mark.parametrize(
    ("strong", "weak"), [("archer", "gryphon"), ("knight", "archer"), ("gryphon", "knight")]
)
def test_each_kind_of_unit_beats_the_next(strong, weak):
    def siege(kind, guard):
        return mean_lead(Skirmish, (f"besiege {kind}", "wait"), ("wait", f"guard-keep {guard}"))

    assert siege(strong, weak) > 0 > siege(weak, weak) > siege(weak, strong)


def test_a_guard_at_the_wrong_site_is_no_better_than_none():
    def raid(reply):
        return mean_lead(Skirmish, ("raid archer", "wait"), ("wait", reply))

    assert raid("guard-keep knight") == raid("wait") > 0 > raid("guard-mine knight")


def test_a_pack_that_attacks_leaves_its_posts_bare():
    def posts_won(attack):
        games = [
            after(Domination, seed, ("wait", attack), ("sweep squad", "flank squad"))
            for seed in range(100)
        ]
        return fmean(sum(post > POSTS // 2 for post in game.sides[0].posts) for game in games)

    assert posts_won("flank pack") > posts_won("flank scout") + 0.5


@pytest.mark.parametrize("name", GAMES)
def test_random_play_keeps_within_the_rules_and_favours_neither_side(name):
    rules, dice, leads = GAMES[name][0], Random(0), []
    for seed in range(150):
        game = rules(Random(seed))
        for game.turn in range(TURNS):
            game.play(dice.choice(rules.orders), dice.choice(rules.orders))
            for side in game.sides:
                if rules is Skirmish:
                    assert side.gold >= 0
                    assert all(0 <= n <= FULL_SQUAD for n in (side.away, *side.army.values()))
                else:
                    assert 0 <= side.free <= BOTS - side.busy.total()
                    assert set(side.busy) <= set(side.posts)
                    assert max(Counter(side.posts + side.enemy_posts).values()) == 1
        leads.append(game.lead)
    assert abs(fmean(leads)) < 0.3 * fmean(map(abs, leads))


@pytest.mark.parametrize(("name", "opponent"), [(g, o) for g in GAMES for o in GAMES[g][1]])
def test_every_opponent_beats_random_play(name, opponent):
    dice, leads = Random(0), []
    for seed in range(40):
        match = Match(*GAMES[name], opponent, seed)
        while not match.is_over:
            match.play(dice.choice(match.game.orders[1:]))
        leads.append(match.game.lead)
    assert fmean(leads) < -5


@pytest.mark.parametrize("name", GAMES)
def test_the_agent_plays_every_turn_and_is_told_the_true_score(name):
    told = {}
    result, truth = rehearse(
        world(name, 0),
        3,
        on_event=lambda e: told.update(
            e.get("facts", {}) if e["event"] == "result-received" else {}
        ),
    )
    assert result.ok and result.actions >= TURNS and truth.match.is_over
    assert told["lead"] == truth.match.game.lead != 0


def test_the_seed_picks_the_opponent_unless_the_file_names_one():
    def opponents(knowledge):
        return {gda.Simulator(seed).world(knowledge).match.opponent for seed in range(6)}

    assert opponents(gda.load("skirmish")) == set(GAMES["skirmish"][1])
    assert opponents(gda.load("skirmish", simulation={"opponent": "warden"})) == {"warden"}


def test_a_game_goes_on_without_an_agent_that_stops_playing():
    knowledge = gda.load("domination", hold_when=["turn >= 2"])
    result, truth = rehearse(knowledge, 1)
    assert result.actions <= 3 and truth.match.is_over and truth.match.game.lead < -50


def test_an_action_that_is_no_order_lets_the_turn_pass():
    def lead(action):
        match = Match(*GAMES["skirmish"], "rusher", 0)
        for _ in range(TURNS + 3):
            match.play(action)
        return match.game.lead

    assert lead(("train", "dragon")) == lead(WAIT) < 0


@pytest.mark.parametrize(
    ("source", "simulation", "message"),
    [
        ("skirmish", {"opponent": "wardn"}, "no opponent called 'wardn'; did you mean 'warden'"),
        ("courier", {"game": "skirmsh"}, "no game is called 'skirmsh'; did you mean 'skirmish'"),
        ("courier", {"opponent": "fox"}, "say which 'game' it plays"),
        ("courier", {"game": "domination"}, "this game reports 'turn', but no variable"),
    ],
)
def test_a_mistake_in_the_scenario_is_named(source, simulation, message):
    with pytest.raises(InputError, match=message):
        gda.load(source, simulation=simulation)
