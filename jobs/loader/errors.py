"""Failures in words that a person can act on."""

from py4j.protocol import Py4JJavaError


class LoadError(Exception):
    """A failure whose message names the cause and the cure."""


def describe(error: BaseException) -> str:
    """Return the innermost message; Spark's own is often "Exception thrown in awaitResult"."""
    if isinstance(error, LoadError):
        return str(error)
    message = str(error)
    if isinstance(error, Py4JJavaError):
        cause = error.java_exception
        while cause.getCause() is not None:
            cause = cause.getCause()
        message = cause.getMessage() or cause.toString()
    return message.strip().partition("\n")[0] or type(error).__name__
