"""The rules that few texts need. One search for all their cues says which of them to load and run."""

from collections.abc import Iterator
from functools import cache
from typing import Any

from copilot.masking.scanning import COOKIE_HEADER, Span, linear_set
from copilot.masking.urls import login_passwords

# A rule runs only on a text that has its cue.
_KEY = rb"PRIVATE KEY|Static key|Private-[LM]|MI[IG]|MHcC|MC4C|b3Bl|LS0t"
_LOGIN = rb"\s(?:-u|--user)[ =]\S+:|@(?:tcp|unix)\("
_OPTION = rb"""[\s"']-(?:[pPawuUk]|-pass|-user)|sqlplus """
# Looked for only beside an option, since they would make the search for cues slow to start.
_PROGRAMS = (
    b"mysql", b"mariadb", b"mongo", b"sshpass", b"-cli", b" login", b"sqlcmd", b"bcp", b"cqlsh", b"ipmitool",
    b"mosquitto", b"ldap", b"7z", b"rar ", b"zip", b"smb", b"curl", b"openssl", b"sqlplus", b"--password=", b"pass:",
)  # fmt: skip
_SQL = (
    rb"""IDENTIFIED\s|(?i:identified\s+(?:by|with|via)\s.*['"]|password\s+[en]?\\?'|(?:with|by|set)\s+password\s*[=f])"""
    rb"|(?:USER\s.*|MASTER_|SOURCE_)PASSWORD *="
)


@cache
def _cues() -> Any:
    return linear_set([_KEY, _LOGIN, _OPTION, _SQL, COOKIE_HEADER])


def cued_secrets(data: bytes) -> Iterator[Span]:
    has_key, has_login, has_option, has_sql, has_cookie = map((_cues().Match(data) or ()).__contains__, range(5))
    if has_key:
        from copilot.masking.key_blocks import private_keys

        yield from private_keys(data)
    if has_login:
        yield from login_passwords(data)
    if has_option and any(map(data.__contains__, _PROGRAMS)):
        from copilot.masking.command_lines import command_passwords

        yield from command_passwords(data)
    if has_sql:
        from copilot.masking.sql import sql_passwords

        yield from sql_passwords(data)
    if has_cookie:
        from copilot.masking.cookies import cookie_values

        yield from cookie_values(data)
