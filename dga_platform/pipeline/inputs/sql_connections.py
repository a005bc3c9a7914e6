"""Talking to another database: read-only, within time limits, and never showing its password."""

import os
import threading
import time
from collections import defaultdict
from collections.abc import Callable
from concurrent.futures import Future, wait
from pathlib import Path
from typing import Any, TypeVar

import sqlalchemy as sa

from dga_platform.errors import UserError
from dga_platform.intake.settings import SqlSourceSettings

Result = TypeVar("Result")
# A driver that hangs cannot be interrupted, only left behind. This bounds what one source can leave.
MAX_ABANDONED = 8
_abandoned: dict[str, list[threading.Thread]] = defaultdict(list)


class Watch:
    """When the source must next have answered."""

    def __init__(self, source: SqlSourceSettings) -> None:
        self._source, self.is_given_up = source, False
        self.seconds = min(source.connect_timeout_seconds, source.timeout_seconds)
        self.setting = "connect_timeout_seconds" if self.seconds < source.timeout_seconds else "timeout_seconds"
        self._since = time.monotonic()

    def answered(self, *_: object) -> None:
        if self.is_given_up:
            raise TimeoutError
        self._since, self.seconds, self.setting = time.monotonic(), self._source.timeout_seconds, "timeout_seconds"

    @property
    def seconds_left(self) -> float:
        return self._since + self.seconds - time.monotonic()


def ask(source: SqlSourceSettings, work: Callable[[sa.Connection, Watch], Result]) -> Result:
    """Runs `work` in a thread of its own, as drivers share no time-out. Long work tells the watch of each answer."""
    url, outcome = _url(source), Future[Result]()
    stuck = _abandoned[source.name] = [thread for thread in _abandoned[source.name] if thread.is_alive()]
    if len(stuck) >= MAX_ABANDONED:
        raise UserError(f"it has still not answered {MAX_ABANDONED} earlier pulls")
    try:  # Outside the time limit, as this imports the driver.
        engine = sa.create_engine(url, poolclass=sa.NullPool, connect_args=_driver_limits(url, source))
    except Exception as error:
        raise _without_secrets(error, url) from None
    watch = Watch(source)

    def run() -> None:
        try:
            with engine.connect() as connection:
                watch.answered()
                sa.event.listen(connection, "after_cursor_execute", watch.answered)
                if url.get_backend_name() == "postgresql":  # Not as connection options, which PgBouncer refuses.
                    connection.exec_driver_sql("SET TRANSACTION READ ONLY")
                    connection.exec_driver_sql(f"SET LOCAL statement_timeout = {_backstop(source) * 1000}")
                result = work(connection, watch)
            outcome.set_result(result)
        except Exception as error:  # Drivers raise what they like.
            outcome.set_exception(error if isinstance(error, UserError) else _without_secrets(error, url))

    thread = threading.Thread(target=run, name=f"SQL source {source.name}", daemon=True)
    thread.start()
    while not wait([outcome], max(watch.seconds_left, 0)).done:
        if watch.seconds_left <= 0:
            watch.is_given_up = True
            stuck.append(thread)
            raise UserError(f"no answer within {watch.seconds:g} s ({watch.setting})")
    return outcome.result()


def _backstop(source: SqlSourceSettings) -> int:
    """Seconds after which the driver or server gives up too, which frees the thread that was left behind."""
    return int(source.timeout_seconds) + 2


def _driver_limits(url: sa.URL, source: SqlSourceSettings) -> dict[str, Any]:
    connect = int(source.connect_timeout_seconds) + 2
    mysql = {"connect_timeout": connect, "read_timeout": _backstop(source)}
    libpq = {"connect_timeout": connect}
    limits = {"psycopg2": libpq, "psycopg": libpq, "pymysql": mysql, "mysqldb": mysql}.get(url.get_driver_name(), {})
    return {name: value for name, value in limits.items() if name not in url.query}


def _without_secrets(error: Exception, url: sa.URL) -> UserError:
    """Some drivers repeat the connection string."""
    said = " ".join(str(getattr(error, "orig", error)).split())
    hidden = [url.password, *(value for values in url.normalized_query.values() for value in values)]
    for secret in sorted(filter(None, hidden), key=len, reverse=True):
        said = said.replace(secret, "***")
    return UserError(said[:500])


def _url(source: SqlSourceSettings) -> sa.URL:
    try:
        url = sa.make_url(source.url.get_secret_value())
    except (sa.exc.ArgumentError, ValueError):
        raise UserError("its url must look like dialect+driver://user@host/database") from None
    if "@" in (url.host or ""):
        raise UserError("write an @ in its password as %40, or give the password through password_env")
    if source.password_env:
        if source.password_env not in os.environ:
            raise UserError(f"the environment variable {source.password_env} is not set")
        url = url.set(password=os.environ[source.password_env])
    if url.get_backend_name() == "sqlite" and not url.query and not Path(url.database or "").is_file():
        raise UserError(f"there is no file {url.database}")
    return url.set(drivername="postgresql+psycopg2") if url.drivername in ("postgresql", "postgres") else url
