"""The errors that this package raises."""


class Error(Exception):
    """The base of every error of this package."""


class SourceError(Error):
    """A fault in a program. `line` and `column` count from 1, and are 0 without source text."""

    line: int = 0
    column: int = 0


class UnsupportedError(SourceError):
    """A valid program that a target refuses because it lacks `capability`, such as "f64"."""

    capability: str = ""


class InterpretError(SourceError):
    """Something that a function did wrong in the interpreter, such as a race."""


class MismatchError(Error):
    """Compiled code gave a result that the interpreter does not allow."""


class ShapeError(Error):
    """The inputs' sizes break something that a graph requires."""


class InternalError(Error):
    """A bug in this library or in a plug-in."""
