"""The errors that users are meant to read."""


class InputError(ValueError):
    """The data or a setting cannot be used. The message names the cause and what to do."""
