class UserError(Exception):
    """A problem that the user can put right; the command line prints it as one line."""
