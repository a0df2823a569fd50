"""Secrets that are none. They are put together at run time, so that no scanner finds one in this repository."""

import base64
import string
import textwrap

ALNUM = string.ascii_letters + string.digits


def characters(rng, length, alphabet=ALNUM):
    return "".join(rng.choices(alphabet, k=length))


def token(rng):
    return "gh" + "p_" + characters(rng, 36)


def key_lines(rng, size=602, width=64):
    return textwrap.wrap(base64.b64encode(rng.randbytes(size)).decode(), width)


def key_block(lines, kind="RSA "):
    return [f"-----BEGIN {kind}PRIVATE" + " KEY-----", *lines, f"-----END {kind}PRIVATE" + " KEY-----"]


def planted(rng):
    """Source text with one secret of each kind, and the parts of it that must never be seen."""
    vendor, password, named, lines = token(rng), characters(rng, 16), characters(rng, 32), key_lines(rng)
    text = (
        f'GITHUB = "{vendor}"\n'
        f'DATABASE = "postgres://app:{password}@db.internal/app"\n'
        f'api_key = "{named}"\n'
        'SIGNER = """\n' + "\n".join(key_block(lines)) + '\n"""\n'
    )
    return text, [vendor[4:], password, named, *lines]


def leaked(secrets, text):
    """The secrets of which `text` has any twelve characters in a row."""
    return [secret for secret in secrets if any(secret[at : at + 12] in text for at in range(len(secret) - 11))]
