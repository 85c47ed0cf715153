"""The error for mistakes that the user can fix."""

from collections.abc import Collection, Iterable
from difflib import get_close_matches
from importlib import import_module
from typing import Any


class InputError(Exception):
    """Bad input. The message is one line that names the file or option, and the fix."""


def did_you_mean(word: str, choices: Iterable[str]) -> str:
    """A sentence with the closest choice, led by a space; empty if none is close."""
    closest = get_close_matches(word, list(choices), n=1)
    return f" Did you mean '{closest[0]}'?" if closest else ""


def require_cameras(names: Iterable[str], known: Collection[str], owner: object) -> None:
    """Refuses a name that is not among those of `owner`."""
    for name in names:
        if name not in known:
            hint = did_you_mean(str(name), known) or did_you_mean(str(name).upper(), known)
            raise InputError(f"{owner} has no camera '{name}', only {', '.join(known)}.{hint}")


def require_extra(module: str, extra: str) -> Any:
    """Imports a module that only an optional extra installs."""
    try:
        return import_module(module)
    except ImportError:
        raise InputError(
            f"This needs {module}, from the extra '{extra}'. In the checkout, run: pip install '.[{extra}]'"
        ) from None
