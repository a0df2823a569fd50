"""Random-looking values that are given to names such as `api_key`."""

import re
from collections.abc import Iterator
from enum import IntEnum
from functools import lru_cache

from copilot.masking.scanning import Span, cached_linear, is_stand_in, looks_random


class Kind(IntEnum):
    """What a name says of its value. The number is the length of the shortest value that is masked."""

    PASSWORD = 8
    TOKEN = 12
    KEY = 20  # of no stated purpose; most such keys only look something up


_PASSWORD_WORDS = ("password", "passwd", "passphrase", "passcode", "pwd", "pswd", "secret")
# These end many other words, so they count only alone or joined to one of their owners, as in `rootpw`.
_SHORT_PASSWORD_WORDS = ("pass", "pw", "pword", "psw", "psk")
_OWNERS = ("", "db", "pg", "sql", "mysql", "root", "admin", "user", "bind", "ldap", "smtp", "mail", "ftp", "ssh",
           "proxy", "store", "key", "wifi")  # fmt: skip
_SHORT_PASSWORD_NAMES = frozenset(owner + word for owner in _OWNERS for word in _SHORT_PASSWORD_WORDS)
_TOKEN_WORDS = ("token", "credential", "credentials", "creds", "authorization", "bearer")
_SECRET_KEYS = (
    "api", "access", "secret", "private", "priv", "auth", "app", "client", "master", "signing", "encryption",
    "license", "licence", "account", "subscription", "consumer", "service", "admin", "shared", "jwt", "hmac",
)  # fmt: skip
_STAGES = ("dev", "test", "staging", "prod", "production", "live", "v")
# A word that shows the value to be no secret, if it comes before the telling word, or after it.
_HARMLESS_BEFORE = frozenset(
    """public pub publishable cache primary foreign sort partition range row object idempotency request
    next page continuation pagination sync change lock upload task cancel site host gpg pgp kms translation storage
    registry socket ws action config expected fake dummy example invalid""".split()  # noqa: SIM905
)
_HARMLESS_AFTER = frozenset(
    """id ids name names url uri path file dir type kind hash sha md digest fingerprint checksum arn address marker len
    length size prefix suffix header field param pattern regex chars alphabet format version index code map endpoint
    sock data env label error usage algorithm oid guid uuid""".split()  # noqa: SIM905
)
# A name of only these words says that its key tells things apart.
_THINGS = frozenset(
    """key self this props obj get set data item node entity record element event message msg entry field block file
    parent child unique new old""".split()  # noqa: SIM905
)

_QUOTE = rb"""\\*["'`]"""
_OPENING = rb"""(?:[(\[]\s*)?[bfruL@]?(?:%s){1,3}""" % _QUOTE
_TYPE = rb"(?:\??: *[\w&.<>\[\]' |]+| +string|\[\w*\]| *\{ *get;[ a-z;]*\})"
_OPERATOR = rb"(?::|[:?!=]?==?|=>|<-|,|\(|\)? *(?:\|\||\?\?|or)|[ \t])"
_CONVERSION = rb"(?:(?:\[\])?\w+\()"  # as in `Secret("...")` and `[]byte("...")`
# What may stand between a name and its value.
_LINKS = [
    rb"%s?[ \t]*%s(?:\*\*)?\s*%s?%s" % (_TYPE, _OPERATOR, _CONVERSION, _OPENING),  # the value is in quotes
    # The two are fields of one thing: in XML or YAML, or in JSON, Terraform or a call.
    rb"\s+(?i:value)(?:=|: *)(?:%s)?" % _QUOTE,
    rb"(?:,| *\{)\s*(?:%s)?(?i:value|default)(?:%s)? *[=:] *%s" % (_QUOTE, _QUOTE, _QUOTE),
    rb"</key>\s*<string>",  # a property list
    rb": *[>|][-+]?\r?\n[ \t]+",  # a block of YAML
    rb"[ \t]*(?::-?|[:?]?=|>|[ \t]is:? |[ \t])[ \t]*",  # the value is bare
]
_ASSIGNMENT = rb"".join(
    [
        rb"([\w.-]*(?i:key|token|secret|pass|pw|ps[wk]|cred|auth|bearer)[\w.-]*)",
        rb"(?:%s\]?|\*\*)?" % _QUOTE,
        rb"(?:%s)" % b"|".join(_LINKS),
        rb"(?:(?:Bearer|Basic|[Tt]oken|Bot|ApiKey) )?",
        rb"""([^\s"'`]{8})""",
    ]
)
_BARE_VALUE = rb"[\w+/~.-]++(?:(?:=++|[:|%])[\w+/~.-]++){0,6}+={0,2}"
_QUOTED_VALUE = rb"""(?:[^\s"'`\\]++|\\/)++(?=\\*["'`]|\\[nr]|\s*\Z)"""
_REST_OF_LINE = rb"""[^\s"'`]{8,128}+(?=[ \t]*(?:[\r\n]|\Z| #))"""
# A field of a connection string, or the text of an XML element.
_FIELD = rb"""(?<=[=>])[^\s"'`;<]{8,128}+(?=;(?:[A-Za-z][\w ]{1,30}=|["'])|["'](?![\w(])|</)"""
_GENERATED = rb"""[^\r\n"'\\]{48,128}+(?=["'])"""  # from any printable characters, as WordPress's keys are
_GROUPS = rb"[A-Za-z0-9]{2,}(?:-[A-Za-z0-9]{4,}){3,}"  # as in a UUID or a licence key
_UUID = rb"(?i)[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}"
_NO_VALUE = b"|".join(
    [
        rb"^[,;)}\]+].*(?:\w\(|\)[,;)}]|\w\.\w|\w:[\[{]|\w:$)",  # the code between two strings
        rb"^==[\w$]+[.?&|)]",  # the rest of a comparison
        rb"^\w*(?:Key|Token|Secret|Password)\w*$|^[a-z_]+(?:\.[A-Za-z_]+)+$",  # another name
        rb"\$\{[\w.]+[}:]|^\$\(|^\{\{|\{\{[\w.]+\}\}|\{[\w-]{3,}\}|%\(\w+\)[sd]",  # a template
        rb"%[sd]$|%[sd].*%[sd]|^<.*>$|^\$[A-Z_\d]+$",  # a format, or a variable
        rb"\[\w-\w|\(\?[:i]",  # a regular expression
        rb"://|^0x\w{,19}$",  # an address or a number
        rb"^sha\d+[:-]|^\$?\w+\$\S*\$[\w./+=]{20,}$",  # a checksum, or a password's hash
        rb"^AAAA[BCE][23]",  # a public key of SSH
        rb"^v\d+\.\d+\.\d|^(?:github|npm):",  # the version of a package with a name such as `auth`
        rb"^0x[0-9a-fA-F]{40}$",  # a contract's public address; a private key is longer
    ]
)


def named_values(data: bytes) -> Iterator[Span]:
    assignment, at = cached_linear(_ASSIGNMENT), 0
    while found := assignment.search(data, at):
        at = found.start(2)
        kind = kind_of(found[1][-80:].decode())
        if kind and _is_given(data, found.start(1), found.end(1), at) and (end := _end_of_secret(data, at, kind)):
            if not (kind is Kind.KEY and _is_identifier(data, found.start(1), found[1], data[at:end])):
                yield Span(at, end)
            at = end


def _is_identifier(data: bytes, name_start: int, name: bytes, value: bytes) -> bool:
    """Whether a key is a thing's UUID. That of a service, as in `heroku_key`, `--key` or `?key=`, opens a door."""
    if value.count(b"-") < 4 or name.startswith(b"-") or data[name_start - 1 : name_start] in (b"?", b"&"):
        return False
    return _THINGS.issuperset(_words_of(name.decode())) and bool(re.search(_UUID, value))


def _is_given(data: bytes, name_start: int, name_end: int, value_start: int) -> bool:
    """Whether what stands between a name and a value gives the one to the other."""
    name, between = data[name_start:name_end], data[name_end:value_start]
    if name.endswith(b"Auth") and re.fullmatch(rb"[A-Z]\w*: [0-9a-f]{40}\s?", data[name_start : value_start + 41]):
        return False  # a checksum in Podfile.lock
    if re.search(rb"[=:>]|<-| is ", between):
        return True
    if between.startswith(b","):  # two arguments, of which the first is a variable unless it is a constant
        return name.isupper()
    if b"," in between:  # two strings, which are a name and its value only at the start of a call
        return bool(re.search(rb"\(\s*\\*.\Z", data[max(0, name_start - 40) : name_start]))
    return name.lower() not in (b"key", b"pass", b"pw", b"psk")  # alone, these are as a rule words in a sentence


def _end_of_secret(data: bytes, start: int, kind: Kind) -> int | None:
    is_quoted = data[start - 1] in b"\"'`"
    if is_quoted and (generated := re.compile(_GENERATED).match(data, start)) and _is_noise(generated[0]):
        return generated.end()
    if is_quoted and (quoted := re.compile(_QUOTED_VALUE).match(data, start)):
        return quoted.end() if _is_secret(quoted[0], kind) else None
    # In a settings file, a password needs no quotes whatever characters it has.
    for shape in (_FIELD, _REST_OF_LINE) if kind is not Kind.KEY else ():
        whole = re.compile(shape).match(data, start)
        if whole and _is_bare_password(whole[0]) and _is_secret(whole[0], kind):
            return whole.end()
    bare = re.compile(_BARE_VALUE).match(data, start)
    if not bare or data[bare.end() : bare.end() + 1] in (b"(", b"[", b"{"):
        return None
    value = bare[0].rstrip(b".")
    return start + len(value) if not _is_code(value) and _is_secret(value, kind) else None


def _is_noise(value: bytes) -> bool:
    """Whether a long value was drawn from letters and marks alike, so that any part of it may look like code."""
    rare_marks = set(value) & set(b"!@#$%^&*~")
    is_varied = len(set(value)) * 2 > min(len(value), 64)
    return (
        len(rare_marks) >= 3 and is_varied and value.count(b" ") <= 4 and looks_random(value) and not _is_regex(value)
    )


def _is_regex(value: bytes) -> bool:
    return bool(re.search(rb"a-z|A-Z|0-9|\(\?[:=!]", value))


def _is_bare_password(value: bytes) -> bool:
    """Whether `value` has marks in it and is still no expression, nor one field of several."""
    has_all_kinds = all(re.search(kind, value) for kind in (rb"[a-z]", rb"[A-Z]", rb"[!#$%&*?@^|]"))
    return has_all_kinds and not re.search(rb"[,;]$|->|</|[&;][\w ]{3,}=|^[$&*@]?[\w.]+(?:[(\[].*)?$", value)


def _is_code(value: bytes) -> bool:
    """Whether a value without quotes is more likely a name or a number, as `cfg.psk2` and `WPA_PSK_V2` are."""
    if re.fullmatch(_GROUPS, value):
        return False
    parts = re.split(rb"[_./:=|%-]", value)
    is_one_case = value.islower() or value.isupper()
    if is_one_case and len(value) < 16 and re.fullmatch(rb"[A-Za-z_]+\d*", value):
        return True
    return max(map(len, parts)) < (12 if is_one_case and len(parts) > 1 else 8)


def _is_secret(value: bytes, kind: Kind) -> bool:
    if len(value) < kind or not looks_random(value) or is_stand_in(value) or re.search(_NO_VALUE, value[:200]):
        return False
    if len(value) < 16 and value.islower() and not re.search(rb"\d", value):
        return False  # too short to tell from abbreviations
    if re.fullmatch(rb"[\w./:-]+", value) and _is_code(value):
        return False
    return kind is Kind.PASSWORD or bool(re.search(rb"[A-Za-z0-9]{8}", value) or re.fullmatch(_GROUPS, value))


@lru_cache(maxsize=4096)
def kind_of(name: str) -> Kind | None:
    """What kind of secret `name` is for, if any."""
    words = _words_of(name)
    for position in reversed(range(len(words))):
        before = words[position - 1] if position else ""
        if kind := _kind_of_word(words[position], before):
            is_harmless = before in _HARMLESS_BEFORE or "public" in words[:position][-2:]
            return None if is_harmless or (kind is Kind.KEY and words[-1] not in ("key", *_STAGES)) else kind
        if words[position] in _HARMLESS_AFTER or len(words) - position > 2:
            return None
    return None


def _words_of(name: str) -> list[str]:
    return [word.lower() for word in re.findall(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])", name)]


def _kind_of_word(word: str, before: str) -> Kind | None:
    if word.endswith(_PASSWORD_WORDS) or word in _SHORT_PASSWORD_NAMES:
        return Kind.PASSWORD
    if word.endswith(_TOKEN_WORDS) or word == "auth":
        return Kind.TOKEN
    if word in ("keys", "tokens", "secrets"):  # without a purpose, these are as a rule a table's or a parser's
        return Kind.TOKEN if before in _SECRET_KEYS else None
    if word == "key":
        return Kind.TOKEN if before in _SECRET_KEYS else Kind.KEY
    return Kind.TOKEN if word.endswith("key") and word[:-3].endswith(_SECRET_KEYS) else None
