"""What Prometheus would scrape, read with its own client's parser."""

import asyncio
import re
import socket
import sys
from collections import Counter
from urllib.request import ProxyHandler, build_opener

import psutil
import pytest
from processes import until
from prometheus_client.parser import text_string_to_metric_families

import gda
from gda.assembly import metrics as serving


def scrape(url):
    """Each sample's value, by its name and then its labels' values in the order of their names."""
    with build_opener(ProxyHandler({})).open(url, timeout=30) as answer:
        families = list(text_string_to_metric_families(answer.read().decode()))
    samples = [sample for family in families for sample in family.samples]
    found = {(s.name, *(s.labels[key] for key in sorted(s.labels))): s.value for s in samples}
    assert len(found) == len(samples)
    assert all(family.type != "unknown" and family.documentation for family in families)
    return found


def test_the_counters_agree_with_the_result_and_the_trace():
    agent, trace = gda.Agent(gda.load("courier")), []
    with gda.Metrics(0) as metrics:
        count = metrics.watch(agent)
        before = scrape(metrics.url)
        result = asyncio.run(agent.run(on_event=lambda e: (count(e), trace.append(e))))
        after = scrape(metrics.url)

    def total(name):
        return sum(value for key, value in after.items() if key[0] == name)

    assert before["gda_actions_total", "drive", "courier", "succeeded"] == 0
    assert after["gda_goals_total", "courier", "achieved"] == len(result.achieved) == 2
    assert total("gda_actions_total") == result.actions
    assert total("gda_discrepancies_total") == result.discrepancies > 0
    assert total("gda_action_seconds_total") == pytest.approx(trace[-1]["time"])
    events = {key[2]: value for key, value in after.items() if key[0] == "gda_events_total"}
    assert events == Counter(event["event"] for event in trace)
    assert after["gda_up", "courier"] == 0


def test_no_operator_or_robot_can_add_a_series():
    def series(orders):
        agent = gda.Agent(gda.load("courier"))
        for n in range(orders):
            agent.add_goal(f"good-{n}", achieve=["position = yard"], priority=n)
            agent.add_goal(f"bad-{n}", task=f"fly-{n}")
        with gda.Metrics(0) as metrics:
            asyncio.run(agent.run(on_event=metrics.watch(agent)))
            found = scrape(metrics.url)
        assert found["gda_goals_total", "courier", "refused"] == orders
        return {key for key in found if key[0] != "gda_events_total"}

    assert series(1) == series(50)


def test_a_running_agent_shows_its_health_on_loopback_alone(processes, broker):
    agent = processes.gda("run", "courier", "--broker", broker.url, "--metrics", 0).says("goal ")
    url = re.search(r"http://\S+", agent.err)[0]

    found = until(lambda: (now := scrape(url))["gda_connected", "courier"] and now)
    wanted = {"gda_up": 1, "gda_trouble": 1, "gda_goals_live": 1, "gda_actions_running": 0}
    assert {name: found[name, "courier"] for name in wanted} == wanted
    assert found["process_resident_memory_bytes",] > 10**7
    sockets = psutil.Process(agent.pid).net_connections()
    assert [s.laddr.ip for s in sockets if s.status == "LISTEN"] == ["127.0.0.1"]

    processes.gda("pause", "--broker", broker.url, "--agent", "courier").ends(0)
    assert scrape(url)["gda_mode", "courier", "paused"] == 1
    broker.stop()
    found = until(lambda: (now := scrape(url))["gda_disconnections_total", "courier"] and now)
    assert found["gda_connected", "courier"] == 0
    agent.terminate()
    agent.ends(0)


def test_a_fleet_has_one_page_on_which_a_dead_agent_is_down(processes, broker, tmp_path):
    (tmp_path / "b.jsonl").write_text("not a trace")
    options = "--broker", broker.url, "--trace", ".", "--metrics", "127.0.0.1:0"
    fleet = processes.gda("fleet", "courier", "--names", "a,b", *options).says("goal ")
    fleet.says("not a trace")

    found = scrape(re.search(r"http://\S+", fleet.err)[0])

    assert (found["gda_up", "a"], found["gda_up", "b"]) == (1, 0)


def test_an_agent_whose_loop_is_stuck_is_not_up(monkeypatch):
    monkeypatch.setattr(serving, "PATIENCE", 0.05)
    agent, found = gda.Agent(gda.load("courier")), {}
    with gda.Metrics(0) as metrics:
        count = metrics.watch(agent)

        def block(event):
            count(event)
            if event["event"] == "run-started":
                assert agent.health()
                found.update(scrape(metrics.url))

        asyncio.run(agent.run(on_event=block))

    assert found["gda_up", "courier"] == 0
    assert found["gda_loop_delay_seconds",] >= 0.05


@pytest.mark.parametrize("address", ["", "http", "a:b", "70000", "-1", "h:1/x", "u@h:1", "::1:80"])
def test_a_wrong_address_is_refused_with_an_example(address):
    with pytest.raises(gda.InputError, match="PORT or HOST:PORT"):
        gda.Metrics(address)


def test_addresses_as_people_write_them():
    places = [gda.Metrics(text).url for text in (9464, " :9464 ", "[::1]:9464", "LocalHost:9464")]

    hosts = "127.0.0.1", "127.0.0.1", "[::1]", "localhost"
    assert places == [f"http://{host}:9464/metrics" for host in hosts]


def test_a_port_in_use_and_a_missing_extra_are_told(monkeypatch):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        with pytest.raises(gda.GdaError, match=f"cannot serve metrics at 127.0.0.1:{port}: "):
            gda.Metrics(port).__enter__()
    monkeypatch.setitem(sys.modules, "prometheus_client", None)
    with pytest.raises(gda.GdaError, match=r"\[metrics\]"):
        gda.Metrics(0).__enter__()
