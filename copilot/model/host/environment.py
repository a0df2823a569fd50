"""A caller's environment as a host gets it.

A host starts with all of its starter's variables, less the shell's noise. Which of them a provider reads is not
guessed here: the host sees that for itself (`inputs.py`), and sends on any caller who differs in one.
"""

import ipaddress
import os
from collections.abc import Iterable, Mapping
from urllib.parse import urlsplit

from copilot.model.local import is_local
from copilot.model.target import Target

Environment = dict[str, str]

# These describe a terminal, a shell or a job. Libraries read some of them, but never to decide where a request goes.
_NOISE = frozenset(
    """_ PWD OLDPWD SHLVL TMPDIR TMP TEMP LANG LANGUAGE LINES COLUMNS COLORTERM COLORFGBG NO_COLOR FORCE_COLOR
    TERM WINDOWID STY SSH_CLIENT SSH_CONNECTION SSH_TTY GPG_TTY __CF_USER_TEXT_ENCODING
    PARALLEL_SEQ PARALLEL_JOBSLOT PARALLEL_PID PARALLEL_TMP""".split()  # noqa: SIM905
)
_NOISE_PREFIXES = ("TERM_", "TMUX", "LC_", "XDG_SESSION_", "PYTHON")
_PYTHON_LOCATIONS = ("PYTHONHOME", "PYTHONPATH", "PYTHONUSERBASE", "PYTHONNOUSERSITE", "PYTHONPYCACHEPREFIX")

# The host cannot see these being read: C code does it, or code that goes through the whole environment.
_PROCESS_PREFIXES = ("LD_", "DYLD_", *_PYTHON_LOCATIONS)
_LLAMA_PREFIXES = ("GGML_", "LLAMA_", "GOMP_", "OMP_", "CUDA_")
_NETWORK_PREFIXES = ("SSL_", "OPENSSL_", "LITELLM_")

_PATH_SUFFIXES = ("FILE", "DIR", "PATH", "CONFIG", "BUNDLE", "CREDENTIALS", "CERTIFICATE", "VERIFY", "NETRC")
_PROXIES = ("http_proxy", "https_proxy", "all_proxy")
_LOOPBACK = ("localhost", "127.0.0.1", "::1", "0.0.0.0")


def for_host(target: Target, named: Iterable[str] = ()) -> Environment:
    """The variables that a host for `target` gets. Those in `named` are among them, whatever they look like."""
    if is_local(target.model):  # it needs no key, so all callers share one copy of the weights
        variables = {name: value for name, value in os.environ.items() if _is_for_llama(name)}
        variables["no_proxy"] = "*"
    else:
        variables = without_noise(os.environ) | loopback_bypass(target)
    variables |= {name: os.environ[name] for name in named if name in os.environ}
    return {name: _portable(name, value) for name, value in variables.items()}


def without_noise(variables: Mapping[str, str]) -> Environment:
    return {
        name: value
        for name, value in variables.items()
        if name in _PYTHON_LOCATIONS or not (name in _NOISE or name.startswith(_NOISE_PREFIXES))
    }


def _is_for_llama(name: str) -> bool:
    return name == "HOME" or name.startswith(_PROCESS_PREFIXES + _LLAMA_PREFIXES)


def identity(environment: Environment, named: Iterable[str] = ()) -> list[tuple[str, str]]:
    """The variables that pick the first host to try.

    They are those that the host cannot watch, and keys, which spares most callers with another key a detour.
    """
    return sorted(
        (name, value)
        for name, value in environment.items()
        if name in named
        or _is_for_llama(name)
        or name.startswith(_NETWORK_PREFIXES)
        or name.upper().endswith(("_PROXY", "_API_KEY"))
    )


def is_loopback(url: str) -> bool:
    host = urlsplit(url).hostname or ""
    try:
        address = ipaddress.ip_address(host)
    except ValueError:
        return host == "localhost" or host.endswith(".localhost")
    return address.is_loopback or address.is_unspecified  # servers print 0.0.0.0 as their address


def loopback_bypass(target: Target) -> Environment:
    """The variables that keep a proxy away from endpoints on this machine, which it could not reach."""
    is_here = is_loopback(target.api_base or "")
    has_proxy = any(os.environ.get(name) or os.environ.get(name.upper()) for name in _PROXIES)
    listed = os.environ.get("no_proxy") or os.environ.get("NO_PROXY") or ""
    # With no variable for a proxy, macOS has one of its own settings, and any `no_proxy` turns that off.
    if listed == "*" or not (is_here or has_proxy):
        return {}
    hosts = [*listed.split(","), *_LOOPBACK, urlsplit(target.api_base or "").hostname if is_here else ""]
    return dict.fromkeys(("no_proxy", "NO_PROXY"), ",".join(dict.fromkeys(filter(None, hosts))))


def _portable(name: str, value: str) -> str:
    """`value`, meaning the same from another directory, less any part that would load code from the current one."""
    if name in ("PATH", "PYTHONPATH", "LD_LIBRARY_PATH", "DYLD_LIBRARY_PATH"):
        return os.pathsep.join(filter(os.path.isabs, value.split(os.pathsep)))
    if name.endswith("PROFILE"):  # no FILE: AWS_PROFILE=dev does not mean the project's folder `dev`
        return value
    # SSL_VERIFY is a switch or a path, and a project's file named `true` must not become the trusted certificates.
    is_path = name.endswith(_PATH_SUFFIXES) and value.lower() not in ("true", "false", "1", "0")
    if is_path and not os.path.isabs(value) and os.path.exists(value):
        return os.path.abspath(value)
    return value
