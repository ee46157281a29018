"""The systemd unit: systemd accepts it, and its command line behaves as the unit assumes."""

import asyncio
import json
import os
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path
from string import Template

import pytest
from click.testing import CliRunner
from mosquitto import Mosquitto, free_port

import gda
from gda.cli.main import main
from gda.knowledge.words import as_seconds
from gda.runtime.loop import CLEAN_UP_GRACE, STOP_GRACE

UNIT = (Path(__file__).parents[1] / "examples/systemd/gda@.service").read_text()
SETTINGS = dict(re.findall(r"^(\w+)=(.*)", UNIT.replace("\\\n", " "), re.MULTILINE))


@pytest.fixture
def service(processes, tmp_path):
    """Starts the unit's own command as `gda@tidy`, with its folders under the test's."""
    (tmp_path / "tidy.yaml").write_text("goals: {wait: {achieve: [ready]}}\nvariables: {ready: }")

    def start(**environment):
        folders = {"STATE_DIRECTORY": tmp_path / "state", "LOGS_DIRECTORY": tmp_path / "logs"}
        line = SETTINGS["ExecStart"].replace("%i", "tidy").replace("/etc/gda", str(tmp_path))
        _, *words = (Template(word).substitute(environment | folders) for word in shlex.split(line))
        return processes.gda(*words, env=os.environ | environment)

    return start


def test_the_unit_outwaits_a_clean_up_and_passes_systemd_where_there_is_one(tmp_path):
    assert as_seconds(SETTINGS["TimeoutStopSec"]) > CLEAN_UP_GRACE + STOP_GRACE
    if verifier := shutil.which("systemd-analyze"):
        unit = tmp_path / "gda@tidy.service"
        unit.write_text(UNIT.replace("/opt/gda/bin/gda", sys.executable))
        done = subprocess.run([verifier, "verify", unit], capture_output=True, text=True)
        # A key that it does not know is only a warning.
        assert done.returncode == 0 and unit.name not in done.stderr, done.stderr


def test_its_command_logs_in_keeps_state_and_stops_cleanly(service, tmp_path):
    passwords = tmp_path / "passwords"
    subprocess.run(["mosquitto_passwd", "-b", "-c", passwords, "tidy", "open sesame"], check=True)
    with Mosquitto(tmp_path, f"password_file {passwords}") as broker:
        login = {"GDA_MQTT_USERNAME": "tidy", "GDA_MQTT_PASSWORD": "open sesame"}
        agent = service(BROKER=broker.url, **login).says("wait: achieve ready")
        agent.terminate()
        agent.ends(0)

    assert '"run-ended"' in (tmp_path / "logs/trace.jsonl").read_text()
    assert any((tmp_path / "state").iterdir())


def test_it_is_restarted_while_the_broker_is_away_but_not_for_a_wrong_file(service, tmp_path):
    away, final = f"mqtt://127.0.0.1:{free_port()}", SETTINGS["RestartPreventExitStatus"].split()

    assert str(service(BROKER=away).ends(4).returncode) not in final
    (tmp_path / "tidy.yaml").write_text("gaols: {}")
    assert str(service(BROKER=away).ends(2).returncode) in final


def test_state_is_resumed_unless_it_is_discarded_or_not_wanted(monkeypatch, broker, tmp_path):
    (tmp_path / "tidy.yaml").write_text("variables: {ready: }")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path))

    def unfinished(*options):
        run = "run", "tidy.yaml", "--broker", broker.url, "--for", "10ms", "--json", *options
        return json.loads(CliRunner().invoke(main, run).stdout)["unfinished"]

    agent = gda.Agent(gda.load("tidy.yaml"))
    agent.add_goal("wait", achieve=["ready"])
    asyncio.run(agent.run(gda.Broker(broker.url), on_event=lambda e: "wants" in e and agent.stop()))

    assert unfinished("--no-state") == unfinished("--state", "elsewhere") == []
    assert unfinished() == unfinished("--state", "gda") == ["wait"]
    assert unfinished("--fresh") == unfinished() == []
