"""Tokens that say what they are by how they start."""

import re
from collections.abc import Iterator
from functools import cache
from typing import Any

from copilot.masking.scanning import Span, is_stand_in, linear, looks_random

_ALNUM, _HEX, _BASE64 = "[A-Za-z0-9]", "[0-9a-f]", "[A-Za-z0-9+/]"
_URL_SAFE = r"[\w-]"

# Prefixes, and what follows them. Lengths are lower bounds, since vendors lengthen their tokens without notice.
_FORMATS = {
    # Code hosts and package registries
    "ghp_ gho_ ghu_ ghs_ ghr_": rf"{_ALNUM}{{30,}}",
    "github_pat_": r"\w{40,}",
    "glpat- gloas- gldt- glrt- glrtr- glcbt- glptt- glft- glimt- glagent- glsoat- glffct- glwt- GR1348941": (
        rf"{_URL_SAFE}{{20,}}(?:\.\w\w\.\w{{9}}|\.\w{{9}}\b)?"
    ),
    "ATATT ATCTT ATBB": r"[\w=-]{24,}",  # Atlassian
    "npm_": rf"{_ALNUM}{{36,}}",
    "pypi-AgE": rf"{_URL_SAFE}{{50,}}",
    "rubygems_": rf"{_HEX}{{48,}}",
    "oy2": "[a-z0-9]{43}",  # NuGet
    "dckr_pat_ dckr_oat_": rf"{_URL_SAFE}{{24,}}",
    "AKCp cmVmdGtu": rf"{_ALNUM}{{50,}}",  # Artifactory
    # Models
    "sk-proj- sk-svcacct- sk-admin- sk-ant-": rf"{_URL_SAFE}{{40,}}",
    "sk-": rf"{_URL_SAFE}{{20,}}",  # OpenRouter, DeepSeek and others
    "gsk_ xai- pplx- r8_ hf_ api_org_ csk- fw_ tvly- tvly-dev-": rf"{_ALNUM}{{24,}}",
    "nvapi- pcsk_ lsv2_ tgp_v1_": rf"{_URL_SAFE}{{40,}}",
    "ABSK bedrock-api-key-": rf"{_BASE64}{{80,}}=*",
    # Clouds
    "AKIA ASIA ABIA ACCA": r"[A-Z0-9]{16}\b",
    "AIza": rf"{_URL_SAFE}{{35,}}",
    "GOCSPX-": rf"{_URL_SAFE}{{24,}}",
    "ya29. 1//0": rf"(?:[a-z]\.)?{_URL_SAFE}{{40,}}",  # Google's access and refresh tokens
    "dop_v1_ doo_v1_ dor_v1_": rf"{_HEX}{{64}}",
    "dapi": rf"{_HEX}{{32}}(?:-\d)?",
    "LTAI": rf"{_ALNUM}{{16,}}",
    "hvs. hvb. hvr. atlasv1.": rf"{_URL_SAFE}{{24,}}",  # Vault, Terraform
    "HRKU- fo1_ nfp_ rnd_ sbp_ sb_secret_ pul- tskey- pscale_tkn_ pscale_pw_ pscale_oauth_": rf"{_URL_SAFE}{{26,}}",
    "dp.pt. dp.st. dp.sa. dp.ct.": rf"(?:{_URL_SAFE}{{1,35}}\.)?{_ALNUM}{{40,}}",  # Doppler
    "AGE-SECRET-KEY-1": "[A-Z0-9]{58}",
    # Payments and shops
    "sk_live_ sk_test_ rk_live_ rk_test_ sk_org_": rf"{_ALNUM}{{16,}}",
    "whsec_": rf"{_BASE64}{{24,}}=*",
    "sq0atp- sq0csp-": rf"{_URL_SAFE}{{22,}}",
    "shpat_ shpss_ shpca_ shppa_": "[0-9a-fA-F]{32,}",
    # Messages
    "xoxa- xoxb- xoxc- xoxe- xoxe.xoxb- xoxe.xoxp- xoxp- xoxr- xoxs- xapp-": r"[A-Za-z0-9-]{18,}",
    "SG.": rf"{_URL_SAFE}{{20,24}}\.{_URL_SAFE}{{39,}}",
    "xkeysib- xsmtpsib-": rf"{_URL_SAFE}{{64,}}",
    # Other services
    "lin_api_ lin_oauth_ ntn_ sqp_ squ_ sqa_ phx_ NRAK- bkua_": rf"{_ALNUM}{{27,}}",
    "glsa_ figd_ PMAK- CCIPAT_": rf"{_URL_SAFE}{{36,}}",
    "glc_ sntrys_ sntryu_ ops_eyJ": r"[\w+/=]{40,}",
    # Any vendor's: signed web tokens, and the usual marks of a key
    "eyJ": rf"{_URL_SAFE}{{10,400}}+\.eyJ{_URL_SAFE}{{10,}}+\.{_URL_SAFE}{{16,}}",
    "sk_ live_ pat_ key_ key- api_ secret_ token_": rf"{_ALNUM}{{28,}}",
}
# Here the prefix is no part of the secret, and tells the model what the address is for.
_IN_ADDRESSES = {
    "hooks.slack.com/services/ hooks.slack.com/workflows/ hooks.slack.com/triggers/": r"[A-Za-z0-9/]{30,}",
    "discord.com/api/webhooks/ discordapp.com/api/webhooks/": rf"\d{{15,22}}/{_URL_SAFE}{{50,}}",
    "webhook.office.com/webhookb2/": r"[\w@/-]{80,}",
    "sig=": r"[A-Za-z0-9%+/]{40,}=*",  # Azure's signed addresses
    "api.telegram.org/bot": rf"\d{{6,12}}:{_URL_SAFE}{{35}}",
}
# No name starts like these, so what follows one need not look random.
_CERTAIN = rb"gh[pousr]_|github_pat_|glpat-|AKIA|AIza|[sr]k_(?:live|test)_|sk-[a-z]+-|npm_|hf_|gsk_"
_ADDRESSES = {prefix.encode() for prefixes in _IN_ADDRESSES for prefix in prefixes.split()}
_BODIES = {
    prefix.encode(): body.encode()
    for prefixes, body in (_FORMATS | _IN_ADDRESSES).items()
    for prefix in prefixes.split()
}
_PREFIX_LENGTHS = sorted({len(prefix) for prefix in _BODIES}, reverse=True)
# A token starts a word, or follows an escape such as \n, %3D or a terminal's colour code.
_BOUNDARY = rb"(?:^|[^A-Za-z0-9]|\\[nrt]|%[0-9A-F][0-9A-F]|[\[;][0-9]+m)"


@cache
def _starts() -> Any:
    """Finds where a token may start. It compiles many times faster than all the formats would."""
    prefixes = b"|".join(prefix.replace(b".", rb"\.") for prefix in _BODIES)
    return linear(rb"%s(%s)[\w.+/=:%%-]{16}" % (_BOUNDARY, prefixes))


def vendor_tokens(data: bytes) -> Iterator[Span]:
    at = 0
    while found := _starts().search(data, at):
        start = found.start(1)
        at = start + 1
        for prefix in (data[start : start + length] for length in _PREFIX_LENGTHS):
            body = prefix in _BODIES and re.compile(_BODIES[prefix]).match(data, start + len(prefix))
            if body:
                is_in_checksum = re.search(rb"sha256=[\w-]*\Z", data[max(0, start - 40) : start])
                if _is_generated(prefix, body[0]) and not is_in_checksum:
                    yield Span(body.start() if prefix in _ADDRESSES else start, body.end())
                at = body.end()
                break


def _is_generated(prefix: bytes, body: bytes) -> bool:
    """Tells a token from a name such as `sk-toggleable-label`, and from `ghp_xxxx...` in a manual."""
    parts = re.split(rb"[_.-]", body[:400])
    longest = max(parts, key=len)
    if len(parts) > 1 and len(longest) < 10 and (body.islower() or body.isupper()):
        return False
    if re.fullmatch(_CERTAIN, prefix) and len(longest) >= 12 and len(set(longest)) >= 4:
        return not re.search(rb"(?i)example|xxxxx|your", longest) or (
            looks_random(longest) and not is_stand_in(longest)
        )
    # Only the longest part is tested for stand-ins, since some formats hold an account's number.
    return (looks_random(longest) or looks_random(body)) and not is_stand_in(longest)
