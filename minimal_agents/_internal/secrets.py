"""Keeps keys out of text that is shown, saved or sent to a model."""

import os
import re
from typing import Any

_SECRET_NAME = re.compile(r"(API[_-]?KEY|_KEY|TOKEN|SECRET|PASSWORD|AUTHORIZATION)$", re.IGNORECASE)
_SHORTEST = 8  # anything shorter is a stand-in such as "ollama", and would match ordinary words
_known: set[str] = set()


def is_secret_name(name: str) -> bool:
    """Whether a setting with this name holds a secret."""
    return bool(_SECRET_NAME.search(name))


def remember(secret: str) -> None:
    """Have `redact` hide a secret that is not in the environment."""
    _known.add(secret)


def redact(text: str) -> str:
    """Replace every known secret in `text`."""
    secrets = _known | {os.environ[name] for name in os.environ if is_secret_name(name)}
    for secret in sorted(secrets, key=len, reverse=True):
        if len(secret) >= _SHORTEST:
            text = text.replace(secret, "[hidden]")
    return text


def redact_all(value: Any) -> Any:
    """The same for every string in a JSON value."""
    if isinstance(value, dict):
        return {redact(key): redact_all(item) for key, item in value.items()}
    if isinstance(value, list):
        return [redact_all(item) for item in value]
    return redact(value) if isinstance(value, str) else value
