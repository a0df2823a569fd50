"""The names of files that hold secrets. No project can show these to the model."""

from fnmatch import fnmatchcase

_NAMES = """
.env .env.* *.env .envrc .dev.vars .flaskenv .env~ .env-* .env_*
*.pem *.key *.p12 *.pfx *.p8 *.ppk *.jks *.keystore *.kdbx id_rsa* id_dsa* id_ecdsa* id_ed25519*
.netrc _netrc .npmrc .pypirc .pgpass .my.cnf .htpasswd .git-credentials .dockercfg .vault-token .s3cfg .boto
.ssh .aws .azure .gnupg .kube .password-store *.tfstate *.tfstate.backup credentials.tfrc.json
application_default_credentials.json .credentials.json .bash_history .zsh_history
""".split()  # noqa: SIM905
_PATHS = (
    ".docker/config.json",
    ".config/gh/hosts.yml",
    ".config/gcloud",
    ".cargo/credentials.toml",
    ".gem/credentials",
)
_HARMLESS = (".example", ".sample", ".template")

_EXACT = {name for name in _NAMES if "*" not in name}
_PREFIXES = tuple(name[:-1] for name in _NAMES if name.endswith("*"))
_SUFFIXES = tuple(name[1:] for name in _NAMES if name.startswith("*"))
_PATH_ENDS = tuple("/" + path for path in _PATHS)


def secret_rule(folder: str, name: str) -> str | None:
    """The built-in pattern that hides `name` in `folder`, which is empty or ends in a slash."""
    name = name.casefold()
    if name.endswith(".pub") and name.startswith("id_"):
        return None
    if name in _EXACT or name.endswith(_SUFFIXES) or (name.startswith(_PREFIXES) and not name.endswith(_HARMLESS)):
        return next(pattern for pattern in _NAMES if fnmatchcase(name, pattern))
    if "." in folder and (path := f"/{folder.casefold()}{name}").endswith(_PATH_ENDS):
        return next(end[1:] for end in _PATH_ENDS if path.endswith(end))
    return None
