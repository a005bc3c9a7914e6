"""What the daemon does between runs."""

from dga_platform.notices import channels
from dga_platform.pipeline.notices import problems
from dga_platform.pipeline.notices.digest import queue_digests
from dga_platform.pipeline.notices.health import look_for_problems
from dga_platform.pipeline.notices.outbox import deliver, repeat_unanswered
from dga_platform.workspace import Workspace


def make_round(workspace: Workspace) -> list[str]:
    """Returns the problems that stand. The heartbeat comes last, so that it vouches for all the rest."""
    found = look_for_problems(workspace)
    repeat_unanswered(workspace)
    queue_digests(workspace)
    deliver(workspace, only_due=True)
    problems.report(workspace, problems.HEARTBEAT, "heartbeat", _beat(workspace))
    return list(found.values())


def _beat(workspace: Workspace) -> str | None:
    try:
        if url := workspace.settings.notify.heartbeat_url:
            channels.beat(str(url))
    except channels.Refused as refused:
        return f"the heartbeat was not taken: {refused}"
    return None
