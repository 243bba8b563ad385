"""What mirlink raises and warns. Each error also is the built-in one that a caller would expect."""

import difflib
from collections.abc import Iterable


class MirlinkError(Exception):
    """Base of every error that has a cause the user can fix."""


class InputError(MirlinkError, ValueError):
    """A file, matrix or parameter that cannot be used."""


class MissingFileError(MirlinkError, FileNotFoundError):
    """A file or folder that is not there."""


class TooLargeError(MirlinkError, MemoryError):
    """Work that would not fit in memory, refused before it starts."""


class UnknownNameError(InputError, KeyError):
    """A miRNA, disease or other name that matches nothing."""

    # KeyError would print the message in quotes.
    __str__ = Exception.__str__

    @classmethod
    def among(cls, kind: str, name: object, choices: Iterable[object]) -> "UnknownNameError":
        """The error for a name that is none of `choices`, with the closest of them."""
        close = close_matches(name, choices)
        hint = f" Did you mean {' or '.join(map(repr, close))}?" if close else ""
        return cls(f"Unknown {kind} {name!r}.{hint}")


class MirlinkWarning(UserWarning):
    """Something about a result that its reader should know."""


def close_matches(name: object, choices: Iterable[object], limit: int = 3) -> list[str]:
    """The choices that `name` may be a mistyping of, best first."""
    folded = {str(choice).casefold(): str(choice) for choice in choices}
    return [folded[match] for match in difflib.get_close_matches(str(name).casefold(), folded, n=limit)]
