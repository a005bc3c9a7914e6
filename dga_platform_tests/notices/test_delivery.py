"""The outbox and its routes, against servers on loopback."""

import email
import email.policy
import json
import logging
from types import SimpleNamespace
from urllib.parse import urlsplit

import pandas as pd
import pytest
import requests
from aiosmtpd.controller import Controller

from dga_platform.errors import UserError
from dga_platform.notices import channels
from dga_platform.pipeline.notices import outbox
from dga_platform.pipeline.notices.journal import append
from dga_platform.pipeline.notices.rounds import make_round
from dga_platform_tests import postgres
from dga_platform_tests.fleets import DAY, LAST, lab, load, rows
from dga_platform_tests.intake.monitors import switched_off
from dga_platform_tests.listener import listening
from dga_platform_tests.running import dga, run_stages

UNIT = "<!channel> <b>T1</b>"


def route(name, url, more=""):
    return f'[[notify.routes]]\nname = "{name}"\nurl = "{url}"\n{more}\n'


def raise_alarms(workspace, *units, severity=3):
    alarm = {"event": "opened", "cause": "acetylene", "severity": severity, "message": "40 ppm", "is_news": True}
    with workspace.warehouse.write() as transaction:
        append(workspace, transaction, [alarm | {"subject": unit, "opened_on": LAST} for unit in units])


def problems(workspace):
    return rows(workspace, "pipeline_health").dropna(subset="problem").set_index("asset").problem.to_dict()


@pytest.mark.parametrize(
    "refusal",
    [
        {"status": 503},
        {"status": 302},
        {"answer": '{"errcode": 310000, "errmsg": "keywords not in content"}'},
        {"answer": '{"code": 19002, "msg": "params error"}'},
        {"answer": '{"ok": false}'},
    ],
)
def test_a_refused_message_waits_and_shows_until_it_is_taken(make_workspace, webhook, refusal, caplog):
    workspace = make_workspace(webhook.setting)
    vars(webhook).update(refusal)
    raise_alarms(workspace, "a")
    assert outbox.deliver(workspace) == 0 and problems(workspace) == {"webhook": "unsent"}
    status = dga("status")
    assert status.exit_code == 3 and "secret-token" not in status.output + caplog.text
    webhook.status, webhook.answer = 200, '{"errcode": 0}'
    assert outbox.deliver(workspace, only_due=True) == 0
    assert outbox.deliver(workspace) == 1 and problems(workspace) == {}
    assert rows(workspace, "journal", event="sent").route.tolist() == ["webhook"]


def test_a_rate_limit_is_waited_out_and_messages_are_paced(make_workspace, webhook, monkeypatch):
    workspace = make_workspace(webhook.setting)
    webhook.status, webhook.headers = 429, {"Retry-After": "600"}
    raise_alarms(workspace, "a", "b", "c")
    outbox.deliver(workspace)
    wait = rows(workspace, "outbox").retry_at.max() - pd.Timestamp.now("UTC").tz_localize(None)
    assert webhook.calls == 1 and 500 < wait.total_seconds() <= 600
    webhook.status, pauses = 200, []
    monkeypatch.setattr(outbox, "SECONDS_BETWEEN_MESSAGES", 1)
    monkeypatch.setattr(outbox, "time", SimpleNamespace(sleep=pauses.append))
    assert outbox.deliver(workspace) == 3 and pauses == [0, 1, 1]


def test_routes_that_hang_or_refuse_connections_hold_up_no_other(make_workspace, webhook, monkeypatch, caplog):
    caplog.set_level(logging.DEBUG, "dga_platform")
    monkeypatch.setattr(channels, "TIMEOUT_SECONDS", 0.5)
    with listening() as good, switched_off() as port:
        routes = route("good", f"json://{good.address}") + route("off", f"json://ann:secret-token@127.0.0.1:{port}")
        workspace = make_workspace(webhook.setting + routes)
        webhook.is_awake.clear()
        raise_alarms(workspace, "a")
        outbox.deliver(workspace)
        assert problems(workspace) == {"webhook": "unsent", "off": "unsent"}
        outbox.deliver(workspace)
    assert {each["message"].split(" has not")[0] for each in good.messages} == {
        "a: alarm opened: 40 ppm",
        "the route webhook",
        "the route off",
    }
    assert "secret-token" not in caplog.text + rows(workspace, "journal").to_csv()
    dga("dismiss", "off")
    assert set(rows(workspace, "outbox").route) == {"webhook"}


def test_a_flood_is_one_summary(make_workspace, webhook):
    workspace = make_workspace(webhook.setting)
    raise_alarms(workspace, *(f"watched {n}" for n in range(200)), severity=2)
    raise_alarms(workspace, "arc")
    assert outbox.deliver(workspace) == 201
    [summary] = webhook.messages
    assert summary["text"].splitlines()[:2] == ["201 notices, 1 of them act alarms.", "arc: alarm opened: 40 ppm"]
    assert len(summary["notices"]) == 201


def test_routes_go_by_severity_and_site_and_an_act_always_reaches_someone(make_workspace):
    north = route("north", "json://127.0.0.1", 'sites = ["north"]')
    workspace = make_workspace(north + route("on call", "json://127.0.0.1", 'severity = "act"\nsites = ["South"]'))
    load(workspace, "units", pd.DataFrame({"unit_id": ["n", "s"], "site": ["North", "South"]}))
    for severity in (2, 3):
        raise_alarms(workspace, "n", "s", "unlisted", severity=severity)
    waiting = rows(workspace, "outbox").merge(rows(workspace, "journal").drop(columns="route"))
    assert set(zip(waiting.route, waiting.subject, waiting.severity, strict=True)) == {
        ("north", "n", 2),
        ("north", "n", 3),
        ("on call", "s", 3),
        ("north", "unlisted", 3),
        ("on call", "unlisted", 3),
    }


def test_mail_reaches_a_real_server_as_text(make_workspace):
    mails = []

    class Keep:
        async def handle_DATA(self, _server, _session, envelope):
            mails.append(email.message_from_bytes(envelope.content, policy=email.policy.default))
            return "250 OK"

    server = Controller(Keep(), "127.0.0.1", postgres.free_port())
    url = f"mailto://127.0.0.1:{server.port}?from=dga@utility.example&to=duty@utility.example"
    workspace = make_workspace(route("mail", url))
    with pytest.raises(UserError, match="mail: E-Mail did not take it"):
        dga("notify", "test")
    server.start()
    try:
        assert dga("notify", "test", "mail").stdout == "mail: taken\n"
        raise_alarms(workspace, f"Łódź\nBcc: x@y.example {UNIT}")
        assert outbox.deliver(workspace) == 1
    finally:
        server.stop()
    assert (mails[1]["Subject"], mails[1]["To"], mails[1]["Bcc"]) == (
        "DGA: act alarm opened",
        "duty@utility.example",
        None,
    )
    body = mails[1].get_body(("html", "plain"))
    assert "Łódź" in body.get_content() and (body.get_content_type() == "text/plain" or "<b>" not in body.get_content())


# Each service's URL, the key that its docs ask of a body, and its answers on taking and on refusing a message.
CHATS = {
    "slack://T1JJ3T3L2/A1BRTD4JD/TIiajkdnlazkcOXrIdevi7F": ("attachments", "ok", "invalid_payload"),
    "workflows://127.0.0.1:443/workflow/signature": ("attachments", "", None),
    "gchat://space/key/token": ("text", "{}", None),
    "dingtalk://abcdef123456": ("msgtype", '{"errcode": 0}', '{"errcode": 310000}'),
    "wecombot://abcdef-123456": ("msgtype", '{"errcode": 0}', '{"errcode": 93000}'),
    "feishu://abcdef-123456": ("msg_type", '{"code": 0}', '{"code": 19002}'),
}


@pytest.mark.parametrize("url", CHATS)
def test_each_chat_service_gets_its_own_format_and_no_mention(make_workspace, webhook, monkeypatch, url):
    def to_loopback(adapter, request, send=requests.adapters.HTTPAdapter.send, **options):
        request.url = f"http://{webhook.address}{urlsplit(request.url).path}"
        return send(adapter, request, **options | {"proxies": {}})

    monkeypatch.setattr(requests.adapters.HTTPAdapter, "send", to_loopback)
    workspace, (key, taken, refused) = make_workspace(route("chat", url)), CHATS[url]
    raise_alarms(workspace, UNIT + " [x](http://y.example) <users/all>")
    if refused:
        webhook.answer = refused
        assert outbox.deliver(workspace) == 0
    webhook.answer = taken
    assert outbox.deliver(workspace) == 1
    body = json.dumps(webhook.messages[-1], ensure_ascii=False)
    assert key in webhook.messages[-1] and "40 ppm" in body
    if not url.startswith("dingtalk"):  # whose mentions are a field of their own
        assert "<!channel>" not in body and "<users/all>" not in body, body


def test_an_act_alarm_is_repeated_until_answered_and_the_digest_and_heartbeat_go(make_workspace, webhook, monkeypatch):
    with listening() as monitor, listening() as readers:
        notify = f'[notify]\ndigest_at = "00:00"\nheartbeat_url = "http://{monitor.address}"\n'
        digest = route("readers", f"json://{readers.address}", "digest = true")
        workspace = make_workspace(webhook.setting + notify + digest)
        samples = lab("a", [400, 1, 0], c2h2=[0, 0, 60])
        for count, day in ((2, LAST - DAY), (3, LAST)):
            load(workspace, "readings", samples.head(count))
            for until in ("alarms", "fleet_status"):
                run_stages(workspace, day, until=until)
        make_round(workspace)
        monkeypatch.setattr(outbox, "now", lambda: pd.Timestamp.now("UTC") + pd.Timedelta(hours=13))
        make_round(workspace)
        dga("alarms", "ack", "a")
        make_round(workspace)
    assert [each["event"] for each in webhook.messages] == ["alarm opened", "alarm unanswered"]
    [digest] = [each["message"] for each in readers.messages if "digest" in each["title"]]
    assert "1 act" in digest and "Worse: 1. Unanswered alarms: 1." in digest and monitor.calls == 3
