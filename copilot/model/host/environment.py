"""The part of a caller's environment that a host needs.

A host gets these variables and no others, and is shared only by callers who agree on all of them. So nobody uses
another's key or proxy, and a script that changes some other variable on each call keeps its host.
"""

import os
import re

from copilot.model.local import is_local

_PROCESS = ("HOME", "LD_LIBRARY_PATH", "DYLD_LIBRARY_PATH", "PYTHONHOME", "PYTHONPATH", "PYTHONUSERBASE")
_LOCAL_PREFIXES = ("GGML_", "LLAMA_", "GOMP_", "OMP_")
_NETWORK = ("HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY", "NO_PROXY", "REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE")
_PREFIXES = ("LITELLM_", "USE_LITELLM_", "SSL_", "OPENAI_", "AIOHTTP_", "DISABLE_AIOHTTP_", "TIKTOKEN_")
_SUFFIXES = ("_API_KEY", "_APIKEY", "_API_BASE", "_API_VERSION")
# Beside the variables that start with the provider's own name.
_ALSO = {
    "AZURE": ("IDENTITY_", "MSI_", "ACTIONS_ID_TOKEN_", "CIRCLE_OIDC_"),
    "BEDROCK": ("AWS_", "ACTIONS_ID_TOKEN_", "CIRCLE_OIDC_"),
    "CLAUDE": ("ANTHROPIC",),
    "COHERE": ("CO_",),
    "GEMINI": ("GOOGLE_", "VERTEX", "GCLOUD_", "GCE_", "CLOUDSDK_"),
    "HUGGINGFACE": ("HF_",),
    "OPENROUTER": ("OR_",),
    "SAGEMAKER": ("AWS_",),
    "SCALEWAY": ("SCW_",),
    "VERTEX": ("GOOGLE_", "GCLOUD_", "GCE_", "GCS_", "CLOUDSDK_"),
    "WATSONX": ("WX_", "WML_", "PROJECT_ID", "SPACE_ID", "REGION"),
}
_CLOUD_TOOLS = ("AZURE", "BEDROCK", "SAGEMAKER", "VERTEX")  # their SDKs may run a credential helper from PATH


def for_host(model: str) -> dict[str, str]:
    provider = re.split(r"[^A-Z0-9]", model.upper())[0]
    if "/" not in model and "." in model and provider in ("US", "EU", "APAC", "GLOBAL", "ANTHROPIC", "AMAZON", "META"):
        provider = "BEDROCK"  # its ids need no prefix
    prefixes = (*_PREFIXES, provider or "\0", *_ALSO.get(provider, ()))

    def needed(name: str) -> bool:
        if name in _PROCESS:
            return True
        if is_local(model):
            return name.startswith(_LOCAL_PREFIXES)
        if name == "PATH":
            return provider in _CLOUD_TOOLS
        return name.upper() in _NETWORK or name.startswith(prefixes) or name.endswith(_SUFFIXES)

    return {name: _portable(name, value) for name, value in sorted(os.environ.items()) if needed(name)}


def _portable(name: str, value: str) -> str:
    """`value`, meaning the same from another directory, less any that would load code from the current one."""
    if name in ("PATH", "PYTHONPATH"):
        return os.pathsep.join(filter(os.path.isabs, value.split(os.pathsep)))
    if name.endswith(("FILE", "DIR", "BUNDLE", "CREDENTIALS", "CERTIFICATE", "VERIFY")) and os.path.exists(value):
        return os.path.abspath(value)
    return value


def without_secrets(text: str) -> str:
    """`text` without any key from the environment, as providers echo them in errors."""
    for name, value in os.environ.items():
        if len(value.strip()) >= 6 and re.search("KEY|TOKEN|SECRET|PASSWORD", name):
            text = text.replace(value.strip(), "[hidden]")
    text = re.sub(r"(?<=://)[^/\s@]+@", "[hidden]@", text)
    return re.sub(r"(?<=key=)[^&\s'\"]+|\bsk-[\w*-]{8,}", "[hidden]", text)
