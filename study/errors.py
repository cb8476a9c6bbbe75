"""Failures that are told in one message, without a traceback."""


class InputError(ValueError):
    """The user's config, data or command cannot be used; the message names the cause."""


class Stopped(RuntimeError):
    """Work could not go on; the message says why and what to do."""
