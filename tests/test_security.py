"""TLS, logins and the example's access list, against brokers of the tests' own."""

import datetime
import json
import select
import shutil
import socket
import ssl
import subprocess
import traceback
from pathlib import Path

import pytest
import trustme
from click.testing import CliRunner
from cryptography.hazmat.primitives import serialization
from mosquitto import Mosquitto
from peers import Peer, Running, asynchronous, soon

import gda
from gda.cli.main import main
from gda.errors import BrokerError, InputError
from gda.runtime.link import tls, warnings
from gda.runtime.operator import NoAnswer, operate

EXAMPLE = Path(__file__).parents[1] / "examples" / "security"
SECRET = "s3cret päss"
COMMANDS = [["run", "courier"], ["sim", "courier"], ["goal", "list"], ["pause"], ["resume"]]


@pytest.fixture(scope="module")
def keys(tmp_path_factory):
    folder, ours, other = tmp_path_factory.mktemp("keys"), trustme.CA(), trustme.CA()
    ours.cert_pem.write_to_path(folder / "ca.pem")
    other.cert_pem.write_to_path(folder / "other-ca.pem")
    past = {"not_before": datetime.datetime(2001, 1, 1), "not_after": datetime.datetime(2002, 1, 1)}
    for name, issued in {
        "broker": ours.issue_cert("127.0.0.1"),
        "elsewhere": ours.issue_cert("elsewhere.example"),
        "expired": ours.issue_cert("127.0.0.1", **past),
        "client": ours.issue_cert("client.example"),
        "stranger": other.issue_cert("client.example"),
    }.items():
        issued.cert_chain_pems[0].write_to_path(folder / f"{name}.pem")
        issued.private_key_pem.write_to_path(folder / f"{name}.key")
    key = serialization.load_pem_private_key((folder / "client.key").read_bytes(), None)
    lock = serialization.BestAvailableEncryption(SECRET.encode())
    (folder / "locked.key").write_bytes(
        key.private_bytes(serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8, lock)
    )
    return folder


def secure(folder, keys, name="broker", more="allow_anonymous true"):
    files = f"cafile {keys}/ca.pem\ncertfile {keys}/{name}.pem\nkeyfile {keys}/{name}.key"
    broker = Mosquitto(folder, f"{files}\n{more}")
    broker.url = broker.url.replace("mqtt:", "mqtts:")
    return broker


def add_users(folder, *users):
    (folder / "passwords").write_text("".join(f"{user}:{SECRET}\n" for user in users))
    subprocess.run(["mosquitto_passwd", "-U", folder / "passwords"], check=True)


def refusal(url, command=COMMANDS[0], status=4, **settings):
    env = {f"GDA_MQTT_{name}": str(value) for name, value in settings.items()}
    done = CliRunner().invoke(main, [*command, "--broker", url], env=env)
    assert done.exit_code == status, done.output or done.exception
    return done.output


@pytest.mark.parametrize("command", COMMANDS, ids=lambda words: words[0])
def test_every_command_checks_the_brokers_certificate(tmp_path, keys, command):
    with secure(tmp_path, keys) as broker:
        assert "set GDA_MQTT_CA" in refusal(broker.url, command)
        assert "not signed by the CA in" in refusal(broker.url, command, CA=keys / "other-ca.pem")


@pytest.mark.parametrize(
    ("name", "why"), [("elsewhere", "is not for '127.0.0.1'"), ("expired", "has expired")]
)
def test_a_certificate_from_the_right_ca_can_still_be_wrong(tmp_path, keys, name, why):
    with secure(tmp_path, keys, name) as broker:
        assert why in refusal(broker.url, CA=keys / "ca.pem")


def test_the_wrong_kind_of_port_is_named(tmp_path, keys, broker):
    assert "write mqtt://" in refusal(broker.url.replace("mqtt:", "mqtts:"), CA=keys / "ca.pem")
    with secure(tmp_path, keys) as other:
        assert "write mqtts://" in refusal(other.url.replace("mqtts:", "mqtt:"))


def test_a_missing_or_foreign_client_certificate_is_named(tmp_path, keys):
    foreign = {"CERT": keys / "stranger.pem", "KEY": keys / "stranger.key"}
    with secure(tmp_path, keys, more="allow_anonymous true\nrequire_certificate true") as broker:
        assert "wants a client certificate" in refusal(broker.url, CA=keys / "ca.pem")
        assert "does not accept the client" in refusal(broker.url, CA=keys / "ca.pem", **foreign)


@asynchronous
async def test_an_agent_logs_in_with_an_encrypted_key_and_takes_a_large_message(tmp_path, keys):
    mine = {"ca": keys / "ca.pem", "cert": keys / "client.pem"}
    with secure(tmp_path, keys, more="allow_anonymous true\nrequire_certificate true") as broker:
        login = gda.Broker(broker.url, **mine, key=keys / "locked.key", key_password=SECRET)
        theirs = tls.context(gda.Broker(broker.url, **mine, key=keys / "client.key"))
        async with (
            Peer(broker, robot=True, tls_context=theirs) as robot,
            Running(tmp_path, login) as run,
        ):
            await run.sees("sensed")
            await robot.say("observe", {"facts": {"alarm a": True}, "padding": "x" * 300_000})

            assert (await soon(lambda: robot.on("command")))[0]["action"] == "silence"


@pytest.mark.parametrize(
    ("files", "why"),
    [
        ({"CA": "nowhere.pem"}, "nowhere.pem (GDA_MQTT_CA): No such file"),
        ({"CA": "client.key"}, "holds no certificate"),
        ({"CERT": "client.pem"}, "set GDA_MQTT_KEY too"),
        ({"KEY": "client.key"}, "set GDA_MQTT_CERT too"),
        ({"CERT": "client.pem", "KEY": "broker.key"}, "is not that of the certificate"),
        ({"CERT": "client.key", "KEY": "client.pem"}, "must be a PEM certificate"),
        ({"CERT": "client.pem", "KEY": "locked.key"}, "set GDA_MQTT_KEY_PASSWORD"),
        ({"CERT": "client.pem", "KEY": "locked.key", "KEY_PASSWORD": "no"}, "does not open"),
        ({"PASSWORD_FILE": "nowhere"}, "GDA_MQTT_PASSWORD_FILE names: No such file"),
    ],
)
def test_wrong_files_are_bad_input(broker, keys, files, why):
    url = broker.url.replace("mqtt:", "mqtts:")

    assert why in refusal(url, status=2, **{name: keys / file for name, file in files.items()})


def test_a_ca_is_read_however_it_was_saved_and_agents_share_it(tmp_path, keys):
    pem = (keys / "ca.pem").read_text()
    (tmp_path / "windows.pem").write_bytes(f"\ufeff{pem}".replace("\n", "\r\n").encode())
    (tmp_path / "ca.der").write_bytes(ssl.PEM_cert_to_DER_cert(pem))

    def context(path):
        return tls.context(gda.Broker("mqtts://127.0.0.1", ca=path))

    [ours] = context(keys / "ca.pem").get_ca_certs()
    for name in "windows.pem", "ca.der":
        assert context(tmp_path / name).get_ca_certs() == [ours]
    assert context(tmp_path / "ca.der") is context(tmp_path / "ca.der")
    shutil.copy(keys / "other-ca.pem", tmp_path / "ca.der")
    assert context(tmp_path / "ca.der").get_ca_certs() != [ours]


def test_a_refused_login_says_what_is_missing(tmp_path):
    add_users(tmp_path, "rover")
    with Mosquitto(tmp_path, "password_file passwords") as broker:
        assert "set GDA_MQTT_USERNAME" in refusal(broker.url)
        assert "wants a password for 'rover'" in refusal(broker.url, USERNAME="rover")
        assert "refused the user 'rover'" in refusal(broker.url, USERNAME="rover", PASSWORD="no")


def in_full(error):
    """As a debugging tool shows it: with the local variables of all frames but the test's."""
    below = error.__traceback__.tb_next
    told = traceback.TracebackException(type(error), error, below, capture_locals=True)
    return "".join(told.format()) + repr(error.__context__)


@pytest.mark.parametrize(
    "url",
    ["mqtt://me:s3cret@127.0.0.1", "me:s3cret/@127.0.0.1", "mqtt://me:12#s3cret@h", "me:s3cret"],
)
def test_a_password_in_the_url_is_refused_and_not_repeated(url):
    with pytest.raises(InputError) as caught:
        gda.Broker(url, password=SECRET)

    assert "s3cret" not in in_full(caught.value)


@asynchronous
async def test_a_password_shows_in_no_error_repr_trace_or_status(tmp_path, monkeypatch):
    add_users(tmp_path, "rover")
    (tmp_path / "secret").write_bytes(f"\ufeff{SECRET}\r\n".encode())
    monkeypatch.setenv("GDA_MQTT_PASSWORD_FILE", str(tmp_path / "secret"))
    with Mosquitto(tmp_path, "password_file passwords") as broker:
        with pytest.raises(BrokerError) as caught:
            await gda.Agent(gda.load("courier")).run(gda.Broker(broker.url, username="nobody"))
        login = gda.Broker(broker.url, username="rover")
        async with (
            Peer(broker, robot=True, username="rover", password=SECRET) as robot,
            Running(tmp_path, login) as run,
        ):
            await run.sees("sensed")

    shown = [in_full(caught.value), repr(login), repr(vars(login)), run.trace, robot.heard]
    assert "s3cret" not in json.dumps(shown)


@asynchronous
async def test_a_password_that_stops_working_is_told_once(tmp_path):
    add_users(tmp_path, "rover")
    with Mosquitto(tmp_path, "password_file passwords") as broker:
        login = gda.Broker(broker.url, username="rover", password=SECRET)
        async with Running(tmp_path, login) as run:
            await run.sees("connected")
            broker.stop()
            add_users(tmp_path, "somebody")
            broker.start()

            assert "refused the user 'rover'" in (await run.sees("link-warned"))["warning"]


@pytest.mark.parametrize(
    ("scheme", "setting"), [("mqtt://", "CA"), ("mqtt://", "CERT"), ("", "CA"), ("", "CLIENT_ID")]
)
def test_a_slip_in_the_url_sends_no_password_in_the_clear(keys, scheme, setting):
    login = {"USERNAME": "rover", "PASSWORD": SECRET, setting: keys / "ca.pem"}
    with socket.create_server(("127.0.0.1", 0)) as server:
        url = f"{scheme}127.0.0.1:{server.getsockname()[1]}"

        assert "mqtts://" in refusal(url, status=2, **login)
        assert not select.select([server], [], [], 0)[0]


class Guarded(Mosquitto):
    """The example as its page sets it up, on a free port. `edit` changes its two files."""

    def __init__(self, folder, made, edit=lambda text: text, nodelay=True):
        shutil.copytree(made, folder, dirs_exist_ok=True)
        (folder / "acl").write_text(edit((EXAMPLE / "acl").read_text()))
        settings = edit((EXAMPLE / "mosquitto.conf").read_text())
        super().__init__(folder, settings.partition("listener 8883 127.0.0.1\n")[2], nodelay)
        self.url, self._ca = self.url.replace("mqtt:", "mqtts:"), folder / "ca.pem"

    def login(self, user):
        return gda.Broker(self.url, ca=self._ca, username=user, password=SECRET)

    def peer(self, user, **options):
        context = tls.context(self.login(user))
        return Peer(
            self, name="courier", username=user, password=SECRET, tls_context=context, **options
        )

    def agent(self, folder):
        return Running(folder, self.login("agent"), COURIER)


COURIER = "name: courier\nvariables: {lit: {}}\nactions: {light: {effects: [lit]}}"


@pytest.fixture(scope="module")
def made(tmp_path_factory):
    folder = tmp_path_factory.mktemp("made")
    script = ["sh", EXAMPLE / "certificates.sh", "127.0.0.1", "operator"]
    subprocess.run(script, cwd=folder, check=True, capture_output=True)
    add_users(folder, "agent", "robot", "operator")
    return folder


def test_under_the_example_three_users_deliver_the_sample(tmp_path, made, processes, monkeypatch):
    monkeypatch.setenv("GDA_MQTT_CA", "ca.pem")
    monkeypatch.setenv("GDA_MQTT_PASSWORD", SECRET)
    with Guarded(tmp_path, made) as broker:

        def as_(user, *arguments):
            monkeypatch.setenv("GDA_MQTT_USERNAME", user)
            return processes.gda(*arguments, "--broker", broker.url)

        as_("robot", "sim", "courier", "--speed", 100)
        run = as_("agent", "run", "courier").says("achieved  deliver-sample")
        home = "goal", "add", "home", "--achieve", "position = dock", "--wait"

        denied = as_("robot", *home).ends(4).err
        assert "does not let 'robot' publish to gda/courier/goal" in denied
        assert "home" not in run.err
        assert as_("operator", *home).ends(0).out == "home: achieved\n"
        assert "warning" not in run.err


@asynchronous
async def test_under_the_example_each_topic_has_one_writer(tmp_path, made):
    writers = {
        "operator": ["goal", "control", "reward"],
        "robot": ["observe", "result", "robot"],
        "agent": [
            "command",
            "sense",
            "query",
            "cancel",
            "goal-status",
            "goals",
            "mode",
            "agent",
            "trace",
        ],
    }
    with Guarded(tmp_path, made) as broker:
        watcher = broker.peer("operator")
        watcher.leaves = ["#"]
        async with watcher:
            for user in writers:
                async with broker.peer(user) as peer:
                    for leaves in writers.values():
                        for leaf in leaves:
                            await peer.say(leaf, user)
            await watcher.say("goal", "end")
            await soon(lambda: "end" in watcher.on("goal"))

    assert watcher.heard[:-1] == [(leaf, user) for user in writers for leaf in writers[user]]


@asynchronous
async def test_under_the_example_a_certificate_can_be_the_login(tmp_path, made):
    def by_certificate(text):
        return text.replace("#require", "require").replace("#use_", "use_")

    with Guarded(tmp_path, made, by_certificate) as broker:
        files = {"ca": made / "ca.pem", "cert": made / "operator.pem", "key": made / "operator.key"}
        async with operate(gda.Broker(broker.url, **files), "courier") as operator:
            with pytest.raises(NoAnswer, match="no agent of that name"):
                await operator.ask({"list": True}, 0.2)
        async with operate(gda.Broker(broker.url, **files), "other") as operator:
            with pytest.raises(BrokerError, match="publish to gda/other/goal"):
                await operator.ask({"list": True}, 30)


@asynchronous
async def test_under_the_example_a_second_agent_and_the_delay_are_noticed(tmp_path, made):
    with Guarded(tmp_path, made, nodelay=False) as broker:
        async with broker.agent(tmp_path) as first:
            await first.sees("link-warned", about="delay")
            with pytest.raises(BrokerError, match="another agent"):
                async with broker.agent(tmp_path) as second:
                    await second.task


def without(line):
    return lambda text: text.replace(f"{line}\n", "")


@asynchronous
async def test_a_denied_command_fails_at_once_and_says_why(tmp_path, made):
    with Guarded(tmp_path, made, without("topic write gda/courier/command")) as broker:
        async with broker.peer("robot", robot=True), broker.agent(tmp_path) as run:
            run.agent.add_goal("day", achieve="lit")
            ended = await run.sees("action-ended", status="failed")

    assert "does not let 'agent' publish to gda/courier/command" in ended["reason"]
    assert len(run.events("link-warned", about="denied")) == 1


@asynchronous
async def test_silently_withheld_messages_bring_a_hint(tmp_path, made, monkeypatch):
    monkeypatch.setattr(warnings, "UNHEARD_AFTER", 0.05)

    def deafened(text):
        return without("topic read gda/courier/result")(
            without("topic read gda/courier/goal")(text)
        )

    with Guarded(tmp_path, made, deafened) as broker:
        async with broker.peer("robot", robot=True), broker.agent(tmp_path) as run:
            assert (
                "lets 'agent' read" in (await run.sees("link-warned", about="unheard"))["warning"]
            )
            async with operate(broker.login("operator"), "courier") as operator:
                with pytest.raises(NoAnswer, match="said to be online; check that the broker"):
                    await operator.ask({"list": True}, 0.5)


@asynchronous
async def test_an_agent_that_may_not_use_its_status_works_and_says_so(tmp_path, made):
    with Guarded(tmp_path, made, without("topic readwrite gda/courier/agent")) as broker:
        async with broker.peer("robot", robot=True), broker.agent(tmp_path) as run:
            await run.sees("sensed")

    assert "a second agent of this name would go unnoticed" in str(run.events("link-warned"))
