"""Passwords that are given to a program on its command line, in a shell's syntax or as a list of strings."""

import re
from collections.abc import Iterator

from copilot.masking.scanning import Span, cached_linear, looks_random
from copilot.masking.urls import is_real_password

_GAP = rb"""(?:[ \t]++|["'],\s*+(?=["']))"""  # between two arguments
_THEN = rb"(?:=|%s)?" % _GAP
# Programs, and what stands before a password. A new one needs its cue in cues.py too.
_OPTIONS = {
    rb"(?:mysql|mariadb)(?:-?(?:dump|admin|import|check|show|pump|slap|binlog|sh|backup|_upgrade))?": rb"-p",
    rb"7z[arz]?|rar|unrar": rb"-p",
    rb"mongo(?:sh|dump|restore|export|import|stat|top|files)?|cqlsh": rb"(?:-p|--password)%s" % _GAP,
    rb"(?:docker|podman|nerdctl|buildah|skopeo|oras|registry|az|acr|oc|cf) login": rb"(?:-p|--password)%s" % _GAP,
    rb"(?:redis|valkey)-cli": rb"(?:-a|--pass)%s" % _GAP,
    rb"sqlcmd|bcp|ipmitool|mosquitto_[ps]ub|zip|unzip": rb"-P" + _THEN,
    rb"ldap(?:search|add|modify|delete|passwd|whoami)": rb"-w" + _THEN,
    rb"smb(?:client|get)": rb"""(?:-U|--user)%s["']?[\w.\\/@-]++%%""" % _THEN,
    rb"curl": rb"""(?:-[uU]|--user)%s["']?[\w.@-]++:""" % _THEN,
    rb"openssl": rb"-k" + _GAP,
}
_PROGRAM = rb"""(?:^|[^\w./-]|bin/|\./|\\n)(?:%s)(?:\.exe)?[\s"']""" % b"|".join(b"(%s)" % name for name in _OPTIONS)
# These need no program before them. A later -p of sshpass is the port of the command that it runs.
_PLAIN_OPTION = rb"""--password=|-pass(?:in|out|word)? +["']?pass:|sshpass(?: +|["'], *["'])-p(?: +|["'], *["'])?"""
_ORACLE_LOGIN = rb"""sqlplus +(?:-\w+ +)*["']?\w+/([^\s"'`@/]+)[@\s]"""
# It goes on past quoted marks, a backslash at a line's end, and a line of a list.
_ARGUMENTS = rb"""(?:'[^'\n]{0,200}'|"[^"\n]{0,200}"|\\\r?\n|(?<=["'],)\r?\n|(?!\\n)[^\n;|&`])*+"""
# A quote that is followed by a space or an operator ends a string, to which code adds the password.
_VALUE = rb"""\\?(["'])(?![\s,.+)\]}])([^"'\\\r\n]{4,128}+)\\?\1|([^\s"'`\\;|&<>(),]{4,128}+)"""
_NO_PASSWORD = (
    rb"^-|^(?:[\d.]+:)+\d+(?:/\w+)?$|^(?:~|\.\.?)?/[\w./-]*$|^<.*>$|[\]}]$"  # an option, ports, a path or a synopsis
    rb"|^(?:rint[0f]?|rune|thread|edantic|assword.*)$"  # the rest of another program's option, such as -print
)


def command_passwords(data: bytes) -> Iterator[Span]:
    logins = cached_linear(_ORACLE_LOGIN).finditer(data) if b"sqlplus" in data else ()
    yield from (Span(*login.span(1)) for login in logins if is_real_password(login[1]))
    for start in _starts_of_passwords(data):
        if found := re.compile(_VALUE).match(data, start):
            group = 2 if found[2] else 3
            # A sentence, too, can have a word after an option.
            is_prose = data[start - 1] in b" \t" and found[0].rstrip(b".:").isalpha() and not looks_random(found[0])
            if not is_prose and is_real_password(found[group]) and not re.search(_NO_PASSWORD, found[group]):
                yield Span(*found.span(group))


def _starts_of_passwords(data: bytes) -> Iterator[int]:
    yield from (found.end() for found in cached_linear(_PLAIN_OPTION).finditer(data))
    options, at = list(_OPTIONS.values()), 0
    searched_to = [0] * len(options)  # so that a line which repeats a program's name is still read once
    while program := cached_linear(_PROGRAM).search(data, at):
        number, at = program.lastindex - 1, program.end() - 1
        if at < searched_to[number]:
            continue
        arguments = re.compile(_ARGUMENTS).match(data, program.end())
        end = searched_to[number] = arguments.end() if arguments else at
        option = re.compile(rb"""(?<=[\s"'])%s""" % options[number])
        yield from (found.end() for found in option.finditer(data, at, end))
