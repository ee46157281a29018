from collections import Counter
from dataclasses import replace
from statistics import fmean

import pytest

import gda
from gda.domains.catalogue import bundled
from gda.experiments import plot
from gda.experiments.players import AGENTS, Player, knowledge
from gda.experiments.rehearsal import rehearse
from gda.experiments.studies.adaptive_gda import MARGINS, STAGES, STUDY, fixtures, trial
from gda.simulation.games.catalogue import GAMES


@pytest.mark.parametrize("game", GAMES)
def test_each_opponent_is_held_out_in_turn_and_never_met_in_training(game):
    def opponents(seeds):
        return Counter(knowledge(game, "learning").scenario.match(seed).opponent for seed in seeds)

    held, used = [], []
    for seed in range(100_000, 100_006):
        training, tests = (seeds[: STAGES[game][-1]] for seeds in fixtures(game, seed))
        [tested] = opponents(tests)
        assert set(opponents(training)) == set(GAMES[game][1]) - {tested}
        held.append(tested)
        used += training + tests
    assert sorted(held) == sorted(GAMES[game][1])
    assert len(set(used)) == len(used)


@pytest.mark.parametrize("game", GAMES)
def test_the_learner_is_the_bundled_one_and_has_no_hand_written_knowledge(game):
    known, written = knowledge(game, "learning"), knowledge(game, "hand-written")
    assert known.digest == gda.load(bundled()[f"{game}-learning"]).digest
    assert written.digest == gda.load(bundled()[game]).digest
    assert not any(rule.explanation for rule in known.model.rules.values())
    assert {len(each.observed) for each in known.spec.explanations.values()} == {1}


@pytest.mark.parametrize("game", GAMES)
def test_an_untrained_learner_only_replans_and_tests_teach_it_nothing(game):
    learner = Player(game, "learning")
    assert learner.test([0, 1, 2]) == Player(game, "replan only").test([0, 1, 2])
    learner.train([3, 4])
    tables = [each.table() for each in learner.learners]
    assert learner.test([0]) == learner.test([0])
    assert [each.table() for each in learner.learners] == tables


@pytest.mark.parametrize("agent", AGENTS)
def test_every_arm_runs_and_repeats(agent):
    arm = {"game": "domination", "agent": agent}
    run = trial(arm, 1, stages=(1, 2), games=1)
    assert run == trial(arm, 1, stages=(1, 2), games=1)
    assert ("after_1" in run) == (agent == "learning")


def test_learning_carries_over_to_the_opponent_held_out():
    training, tests = fixtures("skirmish", 1)
    learner = Player("skirmish", "learning")
    learner.train(training[:30])
    replanning = Player("skirmish", "replan only").test(tests[:6])
    assert fmean(learner.test(tests[:6])) > fmean(replanning) + 30


def table(**leads):
    """Runs in which each agent has that lead, give or take 1."""
    leads = dict.fromkeys(AGENTS, 0) | {"hand-written": 50, "learning": 50} | leads
    leads |= {"explanations only": 50, "goals only": 50}
    return STUDY.tabulate(
        [
            [
                dict.fromkeys(("lead", "midway", "after_40"), leads[arm["agent"]] + (i + j) % 2)
                for i in range(30)
            ]
            for j, arm in enumerate(STUDY.arms)
        ]
    )


def test_the_claims_fail_for_a_learner_that_lags_or_has_an_idle_part():
    def failing(**leads):
        return [claim for claim, holds in STUDY.judge(table(**leads)).items() if not holds]

    assert not failing()
    assert failing(learning=50 - MARGINS["domination"]) == [
        "domination: 'learning' is less than 6 points behind 'hand-written'"
    ]
    assert failing(**{"goals off": 50}) == [f"{g}: 'goals off' is behind 'learning'" for g in GAMES]
    assert "skirmish: 'learning' beats 'replan only'" in failing(learning=0)


def test_the_plot_has_the_learning_curves(tmp_path):
    plot.draw(replace(STUDY, measures=STUDY.measures[1:2]), table(), tmp_path / "curves.svg")
    assert (tmp_path / "curves.svg").read_text().count("<!-- games of training -->") == len(GAMES)


def test_exploring_gives_one_rival_at_most_so_that_no_goal_comes_late():
    events = []
    rehearse(knowledge("domination", "explanations only"), 1, on_event=events.append)
    given = Counter(event["time"] for event in events if event["event"] == "explained")
    assert len(given) > 10 and set(given.values()) == {1}
