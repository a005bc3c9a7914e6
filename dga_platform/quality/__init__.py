# The module to load ahead of a run, since it takes over a second.
VALIDATION = f"{__name__}.validation"
