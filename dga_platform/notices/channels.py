"""Hands a message to a service. No refusal repeats the URL, which usually holds a secret."""

import html
import logging
from contextlib import suppress
from typing import Any

from dga_platform.notices.messages import Message
from dga_platform.notices.settings import WEBHOOK, Route

TIMEOUT_SECONDS = 10
# Their plain text reads <...> as a mention, and Apprise leaves it so.
MENTIONS_IN_TEXT = ("NotifyFeishu", "NotifyLark", "NotifyWeComBot")


class Refused(Exception):
    def __init__(self, why: str, wait_seconds: float = 0) -> None:
        super().__init__(why)
        self.wait_seconds = wait_seconds


def send(route: Route, message: Message) -> None:
    """Raises Refused unless the service took it."""
    (_post_json if route.name == WEBHOOK else _through_apprise)(route.url.get_secret_value(), message)


def beat(url: str) -> None:
    _request("GET", url, None)


def _post_json(url: str, message: Message) -> None:
    # Chat tools read <...> in `text` as links and mentions.
    body = {"event": message.event, "text": html.escape(message.text, quote=False), **message.details}
    answer = _request("POST", url, body)
    with suppress(ValueError):
        if isinstance(said := answer.json(), dict) and _is_error(said):
            raise Refused(f"HTTP {answer.status_code} with an error in its body; use a [[notify.routes]] URL for chat")


def _is_error(said: dict[str, Any]) -> bool:
    """The ways in which chat services refuse a message while they answer 200."""
    codes = [said[name] for name in ("errcode", "code") if isinstance(said.get(name), int)]
    has_bad_code = any(code != 0 and not 200 <= code < 300 for code in codes)
    return has_bad_code or said.get("ok") is False or said.get("success") is False or bool(said.get("error"))


def _request(method: str, url: str, body: dict[str, Any] | None) -> Any:
    import requests

    try:
        answer = requests.request(method, url, json=body, timeout=TIMEOUT_SECONDS, allow_redirects=False)
    except requests.RequestException as error:
        raise Refused(type(error).__name__) from None
    if not 200 <= answer.status_code < 300:
        wait = answer.headers.get("Retry-After", "")
        raise Refused(f"HTTP {answer.status_code}", int(wait) if wait.isdecimal() else 0)
    return answer


def _through_apprise(url: str, message: Message) -> None:
    import apprise

    logging.getLogger("apprise").propagate = False  # its warnings can quote the URL
    service = apprise.Apprise.instantiate(url, asset=apprise.AppriseAsset(app_id="dga-platform", image_url_mask=""))
    if service is None:
        raise Refused("its url is not one that Apprise knows")
    text = (
        message.text.replace("<", "<\N{ZERO WIDTH SPACE}")
        if type(service).__name__ in MENTIONS_IN_TEXT
        else message.text
    )
    kind = apprise.NotifyType.FAILURE if message.is_urgent else apprise.NotifyType.WARNING
    result = apprise.Apprise(service).notify(
        text, message.title, kind, apprise.NotifyFormat.TEXT, timeout=3 * TIMEOUT_SECONDS
    )
    if not result:
        raise Refused(f"{service.service_name} did not take it")
