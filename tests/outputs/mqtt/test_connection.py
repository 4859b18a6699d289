"""Reconnection, authentication and TLS."""

import signal
import subprocess

import pytest

from landsight.outputs.mqtt.broker import Broker
from landsight.outputs.mqtt.connection import MAX_UNACKNOWLEDGED_MESSAGE_COUNT
from landsight.outputs.mqtt.output import MqttOutput
from landsight.settings.mqtt import MqttSettings
from support.device import run_loop
from support.programs import require_program
from support.states import create_state
from support.waiting import wait_until

PASSWORD = "correct horse: é@/"


@pytest.mark.parametrize("is_initially_running", [False, True], ids=["down at start", "restarted"])
def test_output_publishes_only_the_current_state_after_an_outage(broker, start_output, is_initially_running):
    if is_initially_running:
        broker.start()
    output = start_output()
    broker.stop()
    wait_until(lambda: "cannot be reached" in output.get_status().detail)
    assert not output.get_status().ok
    for number in range(3000):
        output.handle_state(create_state(f"label {number}"))
    subscriber = broker.start().subscribe()
    wait_until(lambda: subscriber.get_texts("availability") and subscriber.get_json("health"))
    assert (subscriber.get_texts("label"), subscriber.get_texts("seen")) == (["label 2999"], [])
    assert subscriber.get_json("config")
    assert output.get_status().ok


def test_output_reconnects_when_a_stalled_broker_fills_the_queue(broker, start_output):
    broker.start()
    output = start_output()
    broker.process.send_signal(signal.SIGSTOP)
    labels = [f"label {number}" for number in range(MAX_UNACKNOWLEDGED_MESSAGE_COUNT)]
    for label in labels:
        output.handle_state(create_state(label))
    wait_until(lambda: not output.get_status().ok)
    broker.process.send_signal(signal.SIGCONT)
    subscriber = broker.subscribe()
    wait_until(
        lambda: (
            subscriber.get_texts("label")[-1:] == labels[-1:]
            and subscriber.get_texts("availability")[-1:] == ["online"]
        )
    )


def test_rejected_login_is_logged_once_without_the_password(broker, camera, index, monkeypatch, caplog):
    broker.start(password=PASSWORD)
    monkeypatch.setenv("LANDSIGHT_MQTT_PASSWORD", "a wrong one")
    with run_loop(index, camera.source, [MqttOutput(MqttSettings(url=broker.url, username="owner"))]) as loop:
        wait_until(lambda: caplog.messages and loop.get_health().uptime_seconds > 2)
        detail = loop.get_health().components["mqtt"].detail
        assert "refused the login" in detail
        assert caplog.messages == [f"mqtt: {detail}"]
    assert "wrong one" not in caplog.text


@pytest.mark.parametrize("password_source", ["file", "credential", "environment"])
def test_output_logs_in_with_password_from_each_source(broker, start_output, tmp_path, monkeypatch, password_source):
    broker.start(password=PASSWORD)
    (password_path := tmp_path / "mqtt-password").write_bytes(f"\ufeff{PASSWORD}\r\n".encode())
    mqtt_settings = {"url": broker.url.replace("//", "//owner@")}
    if password_source == "file":
        mqtt_settings["password_file"] = password_path
    elif password_source == "credential":
        monkeypatch.setenv("CREDENTIALS_DIRECTORY", str(tmp_path))
    else:
        monkeypatch.setenv("LANDSIGHT_MQTT_PASSWORD", PASSWORD)
    assert start_output(**mqtt_settings).get_status().ok
    assert "horse" not in repr(Broker.from_settings(MqttSettings(**mqtt_settings)))


def test_tls_verifies_certificate_authority_and_hostname(broker, start_output, tmp_path):
    key_path, certificate_path = tmp_path / "key.pem", tmp_path / "certificate.pem"
    arguments = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=test"
    arguments += " -addext subjectAltName=IP:127.0.0.1"
    command = [require_program("openssl"), *arguments.split(), "-keyout", key_path, "-out", certificate_path]
    subprocess.run(command, check=True)
    broker.start(f"certfile {certificate_path}", f"keyfile {key_path}")
    tls_url = broker.url.replace("mqtt:", "mqtts:")
    other_hostname_url = tls_url.replace("127.0.0.1", "localhost")
    assert start_output(url=tls_url, ca_file=certificate_path).get_status().ok
    assert "cannot be trusted" in start_output(url=tls_url).get_status().detail
    assert "mismatch" in start_output(url=other_hostname_url, ca_file=certificate_path).get_status().detail
    assert "mqtts://" in start_output(url=broker.url).get_status().detail
