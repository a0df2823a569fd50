"""Keeping a caller's keys and headers out of errors and the log."""

import os
import re

from copilot.model.target import Target

_SHORTEST_SECRET = 6
_SECRET_NAME = "KEY|TOKEN|SECRET|PASSWORD"


def without_keys(text: str, target: Target) -> str:
    """`text` without the value of any header or key, and without the password of any URL."""
    values = list(target.headers.values())
    for name, value in os.environ.items():
        if name.endswith("HEADERS"):
            values += [line.partition(":")[2] for line in value.splitlines()]
        elif name == target.api_key_env or re.search(_SECRET_NAME, name):
            values.append(value)
    if (name := target.api_key_env or "") != name.upper() and name not in os.environ:
        values.append(name)  # the key itself, put where its variable's name belongs
    # A service may echo a token without the `Bearer` before it.
    secrets = {part for value in values for part in (value.strip(), *value.split()[-1:])}
    for secret in sorted(secrets, key=len, reverse=True):
        if len(secret) >= _SHORTEST_SECRET:
            text = text.replace(secret, "[hidden]")
    text = re.sub(r"(?<=://)[^/\s@]+@", "[hidden]@", text)
    return re.sub(r"([?&][\w-]*(?:key|token)=)[^&\s'\"]+|\bsk-[\w*-]{8,}", r"\1[hidden]", text)
