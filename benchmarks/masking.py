"""The masker's hits in real source, the share of planted secrets that it finds, and its cost.

python -m benchmarks.masking hits FOLDER...     every hit, to be judged, and the rate
python -m benchmarks.masking planted RULES      RULES is config/gitleaks.toml from github.com/gitleaks/gitleaks
python -m benchmarks.masking cost               set-up, and growth at ten times the size
"""

import os
import random
import re
import statistics
import string
import subprocess
import sys
import tempfile
import time
import tomllib
import warnings
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from re import _parser  # type: ignore[attr-defined]
from typing import Any

from copilot.masking.masker import Masker, spans_by_rule
from copilot.masking.vendors import vendor_tokens

_SAMPLES = 20  # of each format in each place
_NAMED_PLACES = (
    '{vendor}_api_key = "{secret}"',
    "export {VENDOR}_TOKEN={secret}",
    '  "{vendor}Secret": "{secret}",',
    "  {vendor}_key: {secret}",
    "const client = new Client({{ apiKey: '{secret}' }});",
    'curl -H "Authorization: Bearer {secret}" https://{vendor}.test/v1',
    'token = os.getenv("{VENDOR}_TOKEN", "{secret}")',
    "<password>{secret}</password>",
)
_BARE_PLACE = 'connect("{secret}")'
_PRINTABLE = string.ascii_letters + string.digits + string.punctuation
_CATEGORIES = {"CATEGORY_DIGIT": string.digits, "CATEGORY_WORD": string.ascii_letters + string.digits + "_"}
_random = random.Random(0)


def hits(folders: list[str]) -> None:
    size, seconds, found, different = 0, 0.0, 0, set()
    for path, data in _text_files(folders):
        started = time.process_time()
        spans = [span for span in spans_by_rule(data) if not span.continues]
        size, seconds, found = size + len(data), seconds + time.process_time() - started, found + len(spans)
        for start, end, _ in spans:
            different.add(data[start:end])
            before = data[max(0, start - 40) : start].rpartition(b"\n")[2]
            print(f"{path}: {before!r} {data[start:end][:60]!r}")
    megabytes = size / 1e6
    print(f"{megabytes:,.0f} MB, {found} hits ({len(different)} different), {found * 10 / megabytes:.2f} in 10 MB")
    print(f"{megabytes / seconds:.0f} MB a second of CPU")


def _text_files(folders: list[str]) -> Iterator[tuple[Path, bytes]]:
    for folder in folders:
        for path in sorted(Path(folder).rglob("*")):
            is_source = path.is_file() and not path.is_symlink() and ".git" not in path.parts
            if is_source and b"\0" not in (data := path.read_bytes()):
                yield path, data


def planted(rules_file: str) -> None:
    """Makes up secrets that fit another scanner's rules, and puts each in several places."""
    found: Counter[tuple[str, str]] = Counter()
    tried: Counter[tuple[str, str]] = Counter()
    formats: Counter[str] = Counter()
    for number, (name, secrets) in enumerate(_made_up_secrets(rules_file)):
        has_rule = any(any(vendor_tokens(secret.encode())) for secret in secrets)
        is_held_out = number % 2 == 1  # the misses of these are not printed, so that nobody tunes the rules to them
        group = "with a known prefix" if has_rule else f"with no rule, {'held out' if is_held_out else 'studied'}"
        formats[group] += 1
        vendor, before = name.partition("-")[0], found[group, "named"]
        for place in (*_NAMED_PLACES, _BARE_PLACE):
            kind = "bare" if place == _BARE_PLACE else "named"
            for secret in secrets:
                line = place.format(vendor=vendor, VENDOR=vendor.upper(), secret=secret) + "\n"
                tried[group, kind] += 1
                found[group, kind] += _is_masked(line, secret)
        share = (found[group, "named"] - before) / len(secrets) / len(_NAMED_PLACES)
        if share < 0.9 and not is_held_out:
            print(f"{name}: {share:.0%}, as in {secrets[0][:80]}")
    for (group, kind), count in sorted(tried.items()):
        print(f"{formats[group]} formats {group}, {kind}: {found[group, kind] / count:.1%} of {count:,}")


def _is_masked(line: str, secret: str) -> bool:
    """Whether at least nine tenths of `secret` is gone."""
    start = line.index(secret)
    end = start + len(secret)
    covered = sum(max(0, min(end, span.end) - max(start, span.start)) for span in spans_by_rule(line.encode()))
    return covered >= 0.9 * len(secret)


def _made_up_secrets(rules_file: str) -> Iterator[tuple[str, list[str]]]:
    """By rule. Left out are those that Python cannot parse, and those for something other than one word."""
    warnings.simplefilter("ignore", FutureWarning)
    for rule in tomllib.loads(Path(rules_file).read_text())["rules"]:
        pattern = rule.get("regex", "").replace("[:alnum:]", "a-zA-Z0-9").replace(r"\z", r"\Z")
        if not pattern or re.search(r"-id$|generic|pub", rule["id"]):  # no secrets, or no format
            continue
        try:
            tree = _parser.parse(pattern.replace("(?i)", ""))
        except re.error:
            continue
        secrets = [_secret_of(tree, rule.get("secretGroup", 1)) for _ in range(_SAMPLES)]
        if all(re.fullmatch(r"""[^\s"'`<>\\]{8,}""", secret) for secret in secrets):
            yield rule["id"], secrets


def _secret_of(tree: Any, group: int) -> str:
    groups: dict[int, str] = {}
    whole = _generate(tree, groups)
    return groups[group] if len(groups.get(group, "")) >= 8 else whole


def _generate(tree: Any, groups: dict[int, str]) -> str:
    text = ""
    for operation, argument in tree:
        match str(operation):
            case "LITERAL":
                text += chr(argument)
            case "IN":
                text += _random.choice(_members(argument) or " ")
            case "ANY" | "NOT_LITERAL":
                text += _random.choice(string.ascii_letters)
            case "BRANCH":
                text += _generate(_random.choice(argument[1]), groups)
            case "SUBPATTERN":
                groups[argument[0]] = inner = _generate(argument[3], groups)
                text += inner
            case "MAX_REPEAT" | "MIN_REPEAT":
                fewest, most, repeated = argument
                count = _random.randint(fewest, min(most, fewest + 32))
                text += "".join(_generate(repeated, groups) for _ in range(count))
    return text


def _members(items: Any) -> str:
    members = ""
    for operation, argument in items:
        match str(operation):
            case "LITERAL":
                members += chr(argument)
            case "RANGE":
                members += "".join(map(chr, range(argument[0], argument[1] + 1)))
            case "CATEGORY":
                members += _CATEGORIES.get(str(argument), " ")
    is_negated = str(items[0][0]) == "NEGATE"
    return "".join(character for character in _PRINTABLE if (character in members) != is_negated)


# What a short `ask` masks: the system prompt, the prompt and the head start. All that else it imports is there already.
_SHORT_ASK = """
import bisect, enum, hashlib, pathlib, re2, sys, threading, time, typing
import copilot.errors, copilot.folders
text = pathlib.Path(sys.argv[1]).read_text()
started = time.process_time()
from copilot.masking.masker import Masker
masker = Masker()
for part in (text[:2000], "Why does the login fail?", text[:24000], text[:24000]):
    masker.mask(part)
print(time.process_time() - started)
"""
_HARD_TEXTS = {
    "minified code": 'function(e){return e.key="onClickHandler",t.token=n.secretValue(e)},',
    "names": "key=token=secret=",
    "quoted names": 'password="aaaaaaaaaaaaaaaa',
    "prefixes": "eyJ-sk-ghp_-",
    "addresses": "a://b:c:d@@",
    "key markers": "-----BEGIN PRIVATE " + "KEY----- x -----END PRIVATE " + "KEY-----",
    "commands": "mysql -p zip 'curl -u ",
    "statements": "create user password 'a1b2 identified by ",
    "cookies": "Cookie: a=b; cookie:",
    "one word": "key",
}


def cost() -> None:
    command = [sys.executable, "-c", _SHORT_ASK, os.fspath(Path(re.__file__).parent.parent / "urllib/request.py")]
    runs = [float(subprocess.run(command, capture_output=True, check=True).stdout) for _ in range(15)]
    print(f"a short ask: {statistics.median(runs) * 1000:.1f} ms of CPU, the median of 15")
    for name, unit in _HARD_TEXTS.items():
        _print_growth(name, *(unit * (size // len(unit)) for size in (200_000, 2_000_000)))
    tokens = [f'api_key = "{_random.randbytes(16).hex()}"\n' for _ in range(40_000)]
    _print_growth("a secret a line", "".join(tokens[:4000]), "".join(tokens))


def _print_growth(name: str, small: str, large: str) -> None:
    seconds = []
    for text in (small, large):
        started = time.process_time()
        Masker().mask(text)
        seconds.append(time.process_time() - started)
    print(f"{name}: {seconds[1]:.2f} s for {len(large) / 1e6:.1f} MB, {seconds[1] / seconds[0]:.1f} times a tenth's")


def main() -> None:
    with tempfile.TemporaryDirectory() as state:
        os.environ.clear()
        os.environ["XDG_STATE_HOME"] = state
        match sys.argv[1:]:
            case ["hits", *folders] if folders:
                hits(folders)
            case ["planted", rules_file]:
                planted(rules_file)
            case ["cost"]:
                cost()
            case _:
                sys.exit(__doc__)


if __name__ == "__main__":
    main()
