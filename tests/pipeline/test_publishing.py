import csv
import json
import signal
from contextlib import nullcontext
from datetime import UTC, datetime, timedelta
from types import SimpleNamespace

import numpy as np
import pytest
import trustme

from bev_plugins.errors import InputError
from bev_plugins.footage import CameraEvent
from bev_plugins.outputs import publisher
from bev_plugins.outputs.publishing import mqtt, outbox
from bev_plugins.outputs.publishing.messages import Message, Messages
from bev_plugins.people import People, read_people
from bev_plugins.pipeline import Result
from tests.broker import PASSWORD, Mosquitto
from tests.helpers import run, wait_for

LIVE = SimpleNamespace(zones={}, spans={})
NOON = datetime(2027, 3, 1, 12, tzinfo=UTC)


@pytest.fixture
def broker(tmp_path_factory, monkeypatch):
    monkeypatch.setenv(mqtt.PASSWORD_VARIABLE, PASSWORD)
    monkeypatch.setattr(mqtt, "RETRY", (0.05, 0.05))
    monkeypatch.setattr(outbox, "PARTING", 60)
    yield (broker := Mosquitto(tmp_path_factory.mktemp("broker")))
    broker.close()


def result(frame, positions=((1, 2),), events=(), seen=True):
    count, clock = len(positions), NOON + timedelta(seconds=frame)
    ids = np.arange(count) + 1
    people = People(np.array(positions), np.ones(count), ids, frame, float(frame), seen=seen, clock=clock)
    return Result(people, {}, events)


def frames(broker):
    """Each once: a message that was under way when a connection broke may come twice."""
    return list(dict.fromkeys(message["frame"] for message in broker.messages("people")))


def test_the_broker_and_standard_output_get_what_the_files_hold(model, site, broker, tmp_path, capfd):
    broker.start()
    broker.listen()
    run(
        "predict",
        model,
        site.path,
        "--out",
        tmp_path,
        "--zones",
        "--publish",
        "-",
        "--publish",
        broker.address,
    )
    lines = [json.loads(line) for line in capfd.readouterr().out.splitlines()]
    wait_for(lambda: broker.statuses() == ["online", "offline"])
    instants, changes = broker.messages("people"), broker.messages("zone_event")
    assert instants == [line for line in lines if line["type"] == "people"]
    assert changes == [line for line in lines if line["type"] == "zone_event"]

    table = read_people(tmp_path / "people.csv")
    sent = [(each["frame"], p["id"] or -1, p["x"], p["y"]) for each in instants for p in each["people"]]
    written = np.column_stack([table.frames, table.ids, table.positions])[table.is_person]
    np.testing.assert_allclose(sent, written, atol=1.1e-3)
    speeds = [np.hypot(p["vx"], p["vy"]) for each in instants[5:] for p in each["people"] if p["id"]]
    assert 0.1 < np.median(speeds) < 2
    with (tmp_path / "zone_visits.csv").open(encoding="utf-8") as file:
        visits = [(int(row["id"]), float(row["dwell"])) for row in csv.DictReader(file)]
    assert sorted(visits) == sorted(
        (each["id"], each["dwell"]) for each in changes if each["event"] == "left"
    )
    assert len(changes) == 2 * len(visits) > 0


def test_unseen_is_not_empty_and_events_have_their_own_clock():
    messages = Messages({"door": np.array([[0, 0], [4, 0], [4, 4]])})
    lost = CameraEvent(4.5, 'a"\n', "lost", "No answer.")
    event, unseen = (json.loads(each.text) for each in messages.of(result(5, (), (lost,), seen=False)))
    (empty,) = (json.loads(each.text) for each in messages.of(result(6, ())))
    assert (unseen["seen"], unseen["people"], unseen["zones"]) == (False, None, {"door": None})
    assert (empty["seen"], empty["people"], empty["zones"]) == (True, [], {"door": 0})
    assert (event["camera"], event["clock"]) == ('a"\n', "2027-03-01T12:00:04.500+00:00")


def test_a_late_and_then_restarted_broker_gets_everything(broker, caplog):
    broker.start()
    broker.listen()
    broker.stop()
    with publisher(broker.address, LIVE) as publish:
        for first in (0, 10):
            wait_for(lambda: caplog.messages and "cannot be reached" in caplog.messages[-1])
            for frame in range(first, first + 10):
                publish(result(frame))
            broker.start()
            wait_for(lambda: frames(broker) == list(range(first + 10)))  # noqa: B023
            if not first:
                broker.stop()
    assert caplog.text.count("is connected") == 2


def test_a_stalled_broker_loses_the_oldest_people_but_no_event(broker, monkeypatch, caplog):
    monkeypatch.setattr(outbox, "BACKLOG", 10_000)
    broker.start()
    broker.listen()
    with publisher(broker.address, LIVE) as publish:
        wait_for(broker.statuses)
        broker.process.send_signal(signal.SIGSTOP)
        for frame in range(2000):
            publish(result(frame, events=[CameraEvent(frame, "a", "lost")] * (frame % 100 == 0)))
        broker.process.send_signal(signal.SIGCONT)
    wait_for(lambda: "offline" in broker.statuses())
    assert [each["time"] for each in broker.messages("camera_event")] == list(range(0, 2000, 100))
    assert frames(broker)[-40:] == list(range(1960, 2000)) and len(frames(broker)) < 300
    assert caplog.text.count("piled up") == 1


def test_a_wrong_password_is_named_once_and_not_shown(broker, monkeypatch, caplog):
    broker.start()
    monkeypatch.setenv(mqtt.PASSWORD_VARIABLE, "hunter2")
    with publisher(broker.address, LIVE) as publish:
        publish(result(0))
        wait_for(lambda: "refuses" in caplog.text)
        monkeypatch.setattr(outbox, "PARTING", 0.3)
    assert caplog.text.count("refuses") == 1 and "did not reach" in caplog.text
    assert "hunter2" not in caplog.text


@pytest.mark.parametrize("trusted", [True, False])
def test_a_secure_broker_is_verified(broker, trusted, monkeypatch, caplog):
    authority, pem = trustme.CA(), broker.folder / "server.pem"
    authority.issue_cert("127.0.0.1").private_key_and_cert_chain_pem.write_to_path(pem)
    (authority if trusted else trustme.CA()).cert_pem.write_to_path(broker.folder / "ca.pem")
    monkeypatch.setenv("SSL_CERT_FILE", str(broker.folder / "ca.pem"))
    broker.start(f"certfile {pem}", f"keyfile {pem}")
    with publisher(broker.address.replace("mqtt", "mqtts"), LIVE) as publish:
        publish(result(0))
        if not trusted:
            wait_for(lambda: "not trusted" in caplog.text)
            monkeypatch.setattr(outbox, "PARTING", 0)
    assert ("did not reach" not in caplog.text) == trusted


@pytest.mark.parametrize(
    ("target", "cause"),
    [
        *(
            (f"mqtt://me:{secret}@127.0.0.1/a", "process list")
            for secret in ("hunter2", "1/hunter2", "#hunter2")
        ),
        *(
            (each, "mqtt://HOST/TOPIC")
            for each in ("127.0.0.1/a", "mqtt://127.0.0.1", "mqtt://127.0.0.1:x/a")
        ),
        *((f"mqtt://127.0.0.1/{topic}", "plain topic") for topic in ("a/#", "+/a", "$SYS", "a%00")),
    ],
)
def test_a_bad_target_is_refused_before_anything_is_read(target, cause, refusal):
    message = refusal("predict", "none.pth", "none.yaml", "--out", "nowhere", "--publish", target)
    assert cause in message and "hunter2" not in message


def test_a_receiver_that_fails_stops_the_run():

    def send(message):
        raise InputError("Nothing reads it.")

    with pytest.raises(InputError, match="Nothing reads"), outbox.queued(nullcontext(send), "it") as add:
        wait_for(lambda: add(Message("people", "{}")))
