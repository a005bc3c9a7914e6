class UserError(Exception):
    """A problem that the user can put right; the command line prints it as one line."""


def one_line(error: Exception) -> str:
    cause = getattr(error, "orig", None) or error  # the database's own words, without SQLAlchemy's statement
    text = " ".join(str(cause).split())
    return text if isinstance(cause, UserError | OSError) else f"{type(cause).__name__}: {text}"
