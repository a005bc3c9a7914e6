"""Posts JSON to the workspace's webhook, if it has one."""

import html
import logging
from collections.abc import Mapping

import requests

from dga_platform.workspace import Workspace

log = logging.getLogger(__name__)

TIMEOUT_SECONDS = 10


def post(workspace: Workspace, event: str, text: str, details: Mapping[str, object]) -> bool:
    """Whether the webhook took it. A webhook that is down never fails a run."""
    if workspace.settings.webhook_url is None:
        return False
    # Chat tools read <...> in `text` as links and mentions.
    body = {"event": event, "text": html.escape(text, quote=False), **details}
    try:
        answer = requests.post(
            str(workspace.settings.webhook_url), json=body, timeout=TIMEOUT_SECONDS, allow_redirects=False
        )
        problem = None if 200 <= answer.status_code < 300 else f"HTTP {answer.status_code}"
    except requests.RequestException as error:
        problem = type(error).__name__  # its text would repeat the URL, which often holds a token
    if problem:
        log.warning("the webhook did not take a message (%s): %s", problem, text)
    return problem is None
