"""Where a request goes, and with which key. A key goes only where its owner meant it to."""

import os
import re
import shlex
import sys
from collections.abc import Iterable, Mapping
from pathlib import Path
from urllib.parse import urlsplit

from copilot.config import checked
from copilot.errors import UsageError
from copilot.events import Json
from copilot.model.protocol import ErrorKind, ModelError
from copilot.model.secrecy import without_keys
from copilot.model.services import SERVICES
from copilot.model.services.record import Service
from copilot.model.target import Target, provider_prefix
from copilot.named_tuple import NamedTuple

NO_KEY = "none"  # given nothing, litellm would look for a key itself, and may settle for OpenAI's


class Endpoint(NamedTuple):
    base: str | None  # None: litellm's default for the service
    key: str | None  # None: litellm signs in
    key_variable: str = ""  # the one that holds the key, or should
    headers: Mapping[str, str] = {}
    is_home: bool = False  # it is the service's own
    is_key_withheld: bool = False

    @property
    def has_key(self) -> bool:
        return self.key not in (None, NO_KEY)

    def arguments(self, service: Service) -> Json:
        """For litellm."""
        arguments: Json = {argument: _first_value(names) for argument, names in service.variables.items()}
        arguments |= {"api_base": self.base, "api_key": self.key, "extra_headers": dict(self.headers)}
        if self.has_key and self.key_variable in service.bearer_keys:
            arguments["extra_headers"] = merged_headers({"authorization": f"Bearer {self.key}"}, self.headers)
            # Given no key, litellm takes the token. But it would rather take a key that is set, which must stay here.
            if not _first_value(name for name in service.keys if name not in service.bearer_keys):
                del arguments["api_key"]
        return {name: value for name, value in arguments.items() if value}


def endpoint_for(target: Target, service: Service) -> Endpoint:
    base = target.api_base or base_in_environment(service) or (service.home if service.is_own_server else None)
    if not base and service.needs_base:
        cure = f"Pass --api-base URL, or set {next(iter(service.bases))}."
        raise ModelError(f"{target.model} needs the address of its server. {cure}", ErrorKind.USAGE)
    is_home = not base or _is_same_site(base, service.home)
    variable = _key_variable(target, service, is_home=is_home)
    key = _value(variable)
    if not (key.isascii() and key.isprintable()):
        raise ModelError(f"{variable} holds characters that no key has. Copy the key again.", ErrorKind.USAGE)
    if not key and target.api_key_env:
        cure = "It takes the name of a variable that holds the key."
        raise ModelError(
            without_keys(f"api_key_env names {variable}, which is not set. {cure}", target), ErrorKind.USAGE
        )
    if not key and is_home and service.needs_key and not (service.sign_in or target.headers):
        raise ModelError(f"{target.model} needs a key. Set {variable}, or choose another --model.")
    is_elsewhere = bool(target.api_base and service.home) and not is_home
    is_withheld = is_elsewhere and not target.api_key_env and _belongs_elsewhere(key, base or "")
    sent = NO_KEY if is_withheld else key or (None if service.sign_in else NO_KEY)
    # The vendor's variables describe the endpoint that the vendor's own tools would use.
    headers = merged_headers({} if is_elsewhere else _headers_in_environment(service), target.headers)
    return Endpoint(base, sent, variable, headers, is_home, is_withheld)


def base_in_environment(service: Service) -> str | None:
    for variable, path in service.bases.items():
        if value := _value(variable):
            try:
                checked("api_base", value, variable)
            except UsageError as error:
                raise ModelError(str(error), ErrorKind.USAGE) from None
            return value.rstrip("/").removesuffix(path) + path
    return None


def _key_variable(target: Target, service: Service, *, is_home: bool) -> str:
    if target.api_key_env:
        return target.api_key_env
    # A bearer token is what gateways take, so it comes first there and last at the vendor's.
    names = sorted(service.keys, key=lambda name: (name in service.bearer_keys) == is_home)
    return next((name for name in names if _value(name)), service.keys[0] if service.keys else "")


def _belongs_elsewhere(key: str, base: str) -> bool:
    """Whether `key` has the format of a vendor whose endpoint `base` is not."""
    issuers = [vendor for vendor in SERVICES.values() if vendor.key_format and re.match(vendor.key_format, key)]
    return any(not _is_same_site(base, vendor.home) for vendor in issuers)


def _headers_in_environment(service: Service) -> dict[str, str]:
    headers = {header: _value(variable) for header, variable in service.header_variables.items()}
    for line in _value(service.header_lines).splitlines():
        name, _, value = line.partition(":")
        headers[name.strip()] = value.strip()
    return {name: value for name, value in headers.items() if name and value}


def merged_headers(headers: Mapping[str, str], overriding: Mapping[str, str]) -> dict[str, str]:
    """One header of each name, whatever its case."""
    return dict({name.lower(): (name, value) for name, value in [*headers.items(), *overriding.items()]}.values())


def _value(variable: str) -> str:
    return os.environ.get(variable, "").strip()


def _first_value(variables: Iterable[str]) -> str | None:
    return next(filter(None, map(_value, variables)), None)


def _is_same_site(url: str, home: str | None) -> bool:
    """Subdomains count, since vendors have them for regions."""
    given, own = urlsplit(url), urlsplit(home or "")
    return given.scheme == own.scheme and f".{given.netloc.removesuffix(':443')}".endswith(f".{own.netloc}")


def require_login(target: Target) -> None:
    """Without a stored login, litellm would print a code in the host, where nobody sees it, and wait."""
    provider = provider_prefix(target.model)
    if provider not in SERVICES or not (file := SERVICES[provider].login_file):
        return
    folder = _value(f"{provider.upper()}_TOKEN_DIR") or Path.home() / ".config" / "litellm" / provider
    if not Path(folder, file).exists():
        code = f"from litellm.llms.{provider}.authenticator import Authenticator; Authenticator().get_access_token()"
        command = shlex.join(["env", "LITELLM_MODE=PRODUCTION", sys.executable, "-P", "-c", code])
        raise ModelError(f"{target.model} needs you to sign in once. Run: {command}")
