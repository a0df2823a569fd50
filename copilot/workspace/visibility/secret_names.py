"""The names of files that hold secrets. No project can show these to the model."""

import re
from collections.abc import Iterator
from fnmatch import fnmatchcase
from functools import cache
from typing import Any

import re2

from copilot.named_tuple import NamedTuple

# Matched in any letter case against the end of a path. `*` stands for any part of one name.
_FILES = """
.env .env.* *.env .env-* .env_* *.env.local .envrc .envrc.* .dev.vars .dev.vars.* .flaskenv .renviron
*.pem *.key *.p12 *.pfx *.p8 *.pk8 *.pkcs12 *.ppk *.jks *.jceks *.keystore *.keytab *.kdbx *.kdb *.keychain
*.keychain-db *.ovpn id_rsa* id_dsa* id_ecdsa* id_ed25519* *_rsa *_dsa *_ecdsa *_ed25519 ssh_host_*_key secring.*
.netrc _netrc .authinfo .authinfo.gpg .npmrc .pypirc .pgpass pgpass.conf .pg_service.conf .my.cnf .mylogin.cnf
.htpasswd .htdigest .git-credentials .gitcookies .dockercfg .dockerconfigjson .vault-token .vault_pass* .vault-pass*
.s3cfg .boto .passwd-s3fs .databrickscfg .terraformrc .sentryclirc .msmtprc .fetchmailrc .smbcredentials rclone.conf
*.tfstate credentials.tfrc.json application_default_credentials.json .credentials.json .claude.json
.bash_history .zsh_history .sh_history fish_history .python_history .node_repl_history .psql_history .mysql_history
.sqlite_history .rediscli_history .irb_history
.docker/config.json .config/gh/hosts.yml .config/hub .config/glab-cli/config.yml .config/git/credentials
.config/containers/auth.json .config/doctl/config.yaml .config/pypoetry/auth.toml .config/composer/auth.json
.composer/auth.json .cargo/credentials .cargo/credentials.toml .gem/credentials .m2/settings.xml
.m2/settings-security.xml .gradle/gradle.properties .pulumi/credentials.json .kaggle/kaggle.json .codex/auth.json
.gemini/oauth_creds.json huggingface/token huggingface/stored_tokens .streamlit/secrets.toml
""".split()  # noqa: SIM905
# These also hide a root that lies inside them.
_FOLDERS = """
.ssh .aws .azure .gnupg .kube .oci .password-store .config/gcloud .config/op .config/sops/age .config/github-copilot
.config/configstore .local/share/keyrings
""".split()  # noqa: SIM905
# Data files, which are hidden unless git tracks them: a tracked one is as a rule a template or a manifest.
_DATA_STEMS = (
    "secret secrets secrets.* secrets[-_]* *[._-]secret *[._-]secrets credentials credentials.* *[._-]credentials"
)
_DATA_KINDS = "json yaml yml toml ini cfg conf properties xml csv"
_DATA = [f"{stem}.{kind}" for stem in _DATA_STEMS.split() for kind in _DATA_KINDS.split()]
_DATA += """
*.tfvars *.tfvars.json kubeconfig kubeconfig.yaml kubeconfig.yml kubeconfig.json *.kubeconfig credentials .credentials
.secret .secrets *.secret *.secrets secret.txt secrets.txt credentials.txt password.txt passwords.txt creds.json
client_secret*.json *service[-_]account*.json serviceaccount*.json *-adminsdk-*.json token.json .token
*accesskeys.csv local.settings.json key.properties keystore.properties *.publishsettings
""".split()  # noqa: SIM905
_HARMLESS = ("example", "sample", "template")

# What editors, file managers and people add to the name of a copy.
_COPY_WORDS = "bak|bkp|bk|backup|old|orig|original|save|saved|copy|new|prev|tmp|temp|rej|disabled|sw[a-p]|un"
_COPY_ENDING = rf"(?:[~#]|[._ -](?:{_COPY_WORDS})\d*|[._ -]~?\d+| ?\(\w+\))$"
_COPY_START = r"\.#|\._|[#.]|copy of "


class SecretName(NamedTuple):
    pattern: str
    unless_tracked: bool = False


def secret_name(folder: str, name: str, *, is_folder: bool) -> SecretName | None:
    """The built-in pattern that hides `name`. `folder` is absolute and ends in a slash."""
    folder, name = folder.casefold(), name.casefold()
    if not _has_stem(name) and not _is_secret_place(folder):
        return None
    if name.rpartition(".")[2] in _HARMLESS or (name.endswith(".pub") and name.startswith("id_")):
        return None
    originals = list(_originals(name))
    if pattern := _first_match(_FOLDERS + _FILES, folder, originals):
        # Source folders have such names as `crypto_rsa`.
        return None if is_folder and pattern.startswith("*_") else SecretName(pattern)
    if not is_folder and not any(word in name for word in _HARMLESS):
        pattern = _first_match(_DATA, folder, originals)
    return SecretName(pattern, unless_tracked=True) if pattern else None


def secret_folder_around(folder: str) -> str | None:
    """The built-in pattern for a folder of secrets that `folder` is in. That is absolute and ends in a slash."""
    folder = folder.casefold()
    return next((pattern for pattern in _FOLDERS if f"/{pattern}/" in folder), None)


def may_hold_secrets(folder: str, names: list[str]) -> bool:
    """A quick test for a whole folder. If it fails, `secret_name` finds nothing among `names`."""
    return _has_stem("\n".join(names).casefold()) or _is_secret_place(folder.casefold())


_PLACES = tuple({f"/{pattern.rpartition('/')[0]}/" for pattern in _FILES + _FOLDERS if "/" in pattern})


def _is_secret_place(folder: str) -> bool:
    return folder.endswith(_PLACES)


def _has_stem(text: str) -> bool:
    return bool(_stems().Match(text.encode(errors="replace")))


@cache
def _stems() -> Any:
    """Matches the longest plain part of any pattern for a name."""
    names = [pattern for pattern in _FILES + _FOLDERS + _DATA if "/" not in pattern]
    stems = {"secret", "credentials"}  # most of the patterns have one of these
    stems |= {_longest_part(name) for name in names if "secret" not in name and "credentials" not in name}
    matcher = re2.Set.SearchSet()
    matcher.Add("|".join(stem.replace(".", r"\.") for stem in stems))
    matcher.Compile()
    return matcher


@cache
def _longest_part(pattern: str) -> str:
    return max(re.split(r"\*|\[.*?\]", pattern), key=len)


def _originals(name: str) -> Iterator[str]:
    """`name`, and the names of the files that it may be a copy of."""
    names = [name]
    if start := re.match(_COPY_START, name):
        names.append(name[start.end() :])
    for bare in names:
        yield from _without_endings(bare)
        stem, dot, kind = bare.rpartition(".")  # as in `credentials (1).json`
        yield from (f"{shorter}{dot}{kind}" for shorter in _without_endings(stem) if shorter != stem)


def _without_endings(name: str) -> Iterator[str]:
    yield name
    while ending := re.search(_COPY_ENDING, name):
        yield (name := name[: ending.start()])


def _first_match(patterns: list[str], folder: str, names: list[str]) -> str | None:
    for pattern in patterns:
        place, slash, glob = pattern.rpartition("/")
        if slash and not folder.endswith(f"/{place}/"):
            continue
        if any(_longest_part(glob) in name and fnmatchcase(name, glob) for name in names):
            return pattern
    return None
