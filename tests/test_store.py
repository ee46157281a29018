"""What all learners share: the events that they follow, and their store."""

import asyncio
import json
from collections import Counter
from dataclasses import replace

import pytest

import gda
from gda.assembly.episodes import read_episodes
from gda.cycle import events
from gda.domains.catalogue import bundled
from gda.knowledge.state import MEMBER
from gda.learning.learner import Learner
from gda.runtime import store as stores
from gda.runtime.store import Store


class Tally(Learner):
    """Counts actions, and notes what was believed as each went out."""

    name = "tally"

    def __init__(self):
        self.counts, self.seen, self.terms = Counter(), [], None

    def plug(self, phases, terms):
        self.terms = terms
        return phases

    def hear(self, entries, beliefs):
        for entry in entries:
            if isinstance(entry.event, events.ActionDispatched):
                self.counts[entry.event.action] += 1
                # An object's number says only which came first.
                facts = {f: f[0][0] == MEMBER or value for f, value in beliefs.values.items()}
                self.seen.append((entry.seq, facts))

    def table(self):
        return dict(self.counts)

    def recall(self, table):
        self.counts = Counter(dict(table.items()))

    def knowledge(self):
        return {"objects": {"word": sorted(self.counts)}}

    def holdings(self):
        return {"actions": self.counts.total()}

    def score(self, episodes):
        return {}


def learning(world="courier", *more, **keys):
    knowledge = gda.load(world, *more, learning={"frozen": False, **keys})
    return gda.Agent(replace(knowledge, learners=(Tally,)))


def run(agent, **options):
    asyncio.run(agent.run(**options))
    return agent.tuition.learners[0]


@pytest.mark.parametrize("world", bundled())
def test_a_trace_gives_back_the_beliefs_of_its_run(tmp_path, world):
    agent = learning(world)
    live, recorded = run(agent, trace=tmp_path / "run.jsonl", duration=300), Tally()

    (source,) = read_episodes([tmp_path], agent.knowledge, None)
    for moment in source.episode.moments():
        recorded.hear(*moment)

    assert recorded.counts == live.counts
    for (seq, theirs), (_, ours) in zip(live.seen, recorded.seen, strict=True):
        assert ours == theirs, seq


def test_a_rehearsal_is_remembered_by_its_agent_and_by_nothing_else(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    agent = learning()

    assert [run(agent).counts.total() for _ in range(2)] == [10, 20]
    assert run(learning()).counts.total() == 10
    assert not list(tmp_path.iterdir())


def test_a_store_is_beside_the_file_that_names_it_and_a_frozen_agent_only_reads_it(tmp_path):
    layer = tmp_path / "learning.yaml"
    layer.write_text("learning: {store: kept}")

    totals = [run(learning("courier", layer, frozen=f)).counts.total() for f in (0, 1, 0)]

    assert totals == [10, 10, 20]
    assert "drive" in gda.load(tmp_path / "kept" / "tally.yaml").model.initial.members("word")


@pytest.mark.parametrize(("explore", "explores"), [(None, False), (True, True)])
def test_on_a_broker_it_explores_only_if_asked_and_keeps_what_it_learns(
    tmp_path, broker, explore, explores
):
    agent = learning(explore=explore)

    learner = run(agent, robot=gda.Broker(broker.url), duration=0.01, state=tmp_path / "state")

    assert learner.terms.explores is explores
    assert len(list(tmp_path.glob("state/courier@*.learned/tables.json"))) == 1
    assert run(learning()).terms.explores


def test_a_second_learner_is_refused_and_a_frozen_one_is_not(tmp_path):
    held = Store(tmp_path, writes=True)

    with pytest.raises(gda.InputError, match="another agent is learning here"):
        run(learning(store=str(tmp_path)))
    run(learning(store=str(tmp_path), frozen=True))
    held.close()


@pytest.mark.parametrize(
    ("content", "complaint"),
    [
        ('{"format": 1, "id"', "damaged"),
        ("[]", "damaged"),
        ('{"format": 2}', "format 2 is from a newer gda"),
        ('{"format": 1, "id": "", "seen": {}, "files": {}, "tables": {"tally": 3}}', "'tally'"),
    ],
)
def test_a_store_that_cannot_be_read_is_refused_and_left_as_it_is(tmp_path, content, complaint):
    (tmp_path / "tables.json").write_text(content)

    with pytest.raises(gda.InputError, match=complaint):
        run(learning(store=str(tmp_path)))

    assert (tmp_path / "tables.json").read_text() == content


def test_an_edited_file_is_not_overwritten_and_other_tables_are_kept(tmp_path):
    run(learning(store=str(tmp_path)))
    tables, file = tmp_path / "tables.json", tmp_path / "tally.yaml"
    stored = json.loads(tables.read_text())
    tables.write_text(json.dumps(stored | {"tables": stored["tables"] | {"other": [1]}}))
    file.write_text(edited := file.read_text() + "# mine\n")

    with pytest.raises(gda.InputError, match="move it out of the store"):
        run(learning(store=str(tmp_path)))
    assert file.read_text() == edited
    file.unlink()
    run(learning(store=str(tmp_path)))

    assert json.loads(tables.read_text())["tables"]["other"] == [1]


@pytest.mark.parametrize("writes", [0, 1])
def test_a_full_disk_at_any_write_leaves_a_store_that_opens(tmp_path, monkeypatch, writes):
    run(learning(store=str(tmp_path)))
    left = iter(range(writes))

    def fsync(_):
        if next(left, None) is None:
            raise OSError(28, "No space left on device")

    with monkeypatch.context() as patch:
        patch.setattr(stores.os, "fsync", fsync)
        with pytest.raises(gda.GdaError, match="cannot be stored: No space"):
            run(learning("marsworld", store=str(tmp_path)))

    assert run(learning(store=str(tmp_path))).counts["drive"] == 12


def test_null_is_nothing_and_names_no_folder_or_type(tmp_path):
    file = tmp_path / "agent.yaml"
    file.write_text("name: ~\ntypes: {crate: null}\nlearning: {methods: true, store: null}")

    knowledge = gda.load(file)

    assert (knowledge.model.name, knowledge.spec.learning.store) == ("agent", None)
    assert "null" not in knowledge.model.vocabulary.parents
