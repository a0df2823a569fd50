"""One record of quirks for each service, by litellm's name for it. Nothing here needs litellm."""

from copilot.model.services.record import Listing, Service, Thinking

_HIGHEST_IS_HIGH = {"xhigh": "high", "max": "high"}
_THREE_EFFORTS = {"minimal": "low", **_HIGHEST_IS_HIGH}

# The order is that in which a key is looked for when no model is named.
SERVICES = {
    "anthropic": Service(
        default_model="anthropic/claude-sonnet-5-5",
        keys=("ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN"),
        key_format="sk-ant-",
        bearer_keys=("ANTHROPIC_AUTH_TOKEN",),
        bases={"ANTHROPIC_API_BASE": "", "ANTHROPIC_BASE_URL": ""},
        home="https://api.anthropic.com",
        header_lines="ANTHROPIC_CUSTOM_HEADERS",
        listing=Listing.ANTHROPIC,
        thinking=Thinking.CLAUDE,
        needs_output_limit=True,
    ),
    "openai": Service(
        default_model="openai/gpt-6.2-sol",
        keys=("OPENAI_API_KEY",),
        key_format=r"sk-(proj|svcacct|admin)-|sk-\w{20}T3BlbkFJ",
        bases={"OPENAI_BASE_URL": "", "OPENAI_API_BASE": ""},
        home="https://api.openai.com/v1",
        header_variables={"OpenAI-Organization": "OPENAI_ORG_ID", "OpenAI-Project": "OPENAI_PROJECT_ID"},
        listing=Listing.OPENAI,
        takes_history_as_is=True,
    ),
    "gemini": Service(
        default_model="gemini/gemini-flash-latest",
        keys=("GEMINI_API_KEY", "GOOGLE_API_KEY"),
        key_format="AIza",
        bases={"GEMINI_API_BASE": "", "GOOGLE_GEMINI_BASE_URL": "/v1beta"},
        home="https://generativelanguage.googleapis.com/v1beta",
        listing=Listing.GEMINI,
        thinking=Thinking.ON_REQUEST,
        efforts=_HIGHEST_IS_HIGH,
        loses_schemas=True,
        may_tag_thinking=False,
    ),
    "groq": Service(
        default_model="groq/openai/gpt-oss-120b",
        keys=("GROQ_API_KEY",),
        key_format="gsk_",
        bases={"GROQ_API_BASE": "", "GROQ_BASE_URL": "/openai/v1"},
        home="https://api.groq.com/openai/v1",
        listing=Listing.OPENAI,
        efforts=_THREE_EFFORTS,
        refuses=("reasoning_content",),
        needs_output_limit=True,
    ),
    "openrouter": Service(
        default_model="openrouter/openai/gpt-6.2-sol",
        keys=("OPENROUTER_API_KEY",),
        key_format="sk-or-",
        bases={"OPENROUTER_API_BASE": "", "OPENROUTER_BASE_URL": ""},
        home="https://openrouter.ai/api/v1",
        listing=Listing.OPENAI,
        lists_all=True,
        body={"provider": {"data_collection": "deny"}},
        session_field="session_id",
        reports_cost=True,
    ),
    "deepseek": Service(
        default_model="deepseek/deepseek-flash",
        keys=("DEEPSEEK_API_KEY",),
        key_format="sk-[0-9a-f]{32}$",
        bases={"DEEPSEEK_API_BASE": "", "DEEPSEEK_BASE_URL": ""},
        home="https://api.deepseek.com",
        thinking=Thinking.ON_REQUEST,
        forces_tools=False,  # not while it thinks
    ),
    "mistral": Service(
        default_model="mistral/mistral-large-latest",
        keys=("MISTRAL_API_KEY",),
        bases={"MISTRAL_API_BASE": ""},
        home="https://api.mistral.ai/v1",
        listing=Listing.OPENAI,
        efforts=_HIGHEST_IS_HIGH,
        session_field="prompt_cache_key",
    ),
    "xai": Service(
        default_model="xai/grok-4.7",
        keys=("XAI_API_KEY",),
        key_format="xai-",
        bases={"XAI_API_BASE": ""},
        home="https://api.x.ai/v1",
        efforts=_THREE_EFFORTS,
    ),
    "cerebras": Service(
        keys=("CEREBRAS_API_KEY",),
        key_format="csk-",
        bases={"CEREBRAS_API_BASE": "", "CEREBRAS_BASE_URL": "/v1"},
        home="https://api.cerebras.ai/v1",
        refuses=("reasoning_content",),
    ),
    "azure": Service(
        keys=("AZURE_API_KEY", "AZURE_OPENAI_API_KEY"),
        sign_in="your Entra ID sign-in (AZURE_AD_TOKEN, or AZURE_TENANT_ID with a client id and secret)",
        bases={"AZURE_API_BASE": "", "AZURE_OPENAI_ENDPOINT": ""},
        needs_base=True,
        variables={
            "api_version": ("AZURE_API_VERSION", "OPENAI_API_VERSION"),
            "azure_ad_token": ("AZURE_AD_TOKEN", "AZURE_OPENAI_AD_TOKEN"),
        },
    ),
    "bedrock": Service(
        keys=("AWS_BEARER_TOKEN_BEDROCK",),
        sign_in="your AWS credentials (AWS_PROFILE, AWS_ACCESS_KEY_ID or `aws sso login`) and AWS_REGION",
        signs_of_use=("AWS_ACCESS_KEY_ID", "AWS_PROFILE"),
        bases={"AWS_BEDROCK_RUNTIME_ENDPOINT": "", "AWS_ENDPOINT_URL_BEDROCK_RUNTIME": ""},
        may_lose_tools=True,
        needs_tools=True,
    ),
    "vertex_ai": Service(
        sign_in="your Google credentials (`gcloud auth application-default login`) and GOOGLE_CLOUD_PROJECT",
        signs_of_use=("VERTEXAI_PROJECT", "GOOGLE_CLOUD_PROJECT", "GOOGLE_APPLICATION_CREDENTIALS"),
        bases={"VERTEXAI_API_BASE": ""},
        variables={
            "vertex_project": ("VERTEXAI_PROJECT", "GOOGLE_CLOUD_PROJECT", "ANTHROPIC_VERTEX_PROJECT_ID"),
            "vertex_location": ("VERTEXAI_LOCATION", "GOOGLE_CLOUD_LOCATION", "CLOUD_ML_REGION"),
        },
        thinking=Thinking.ON_REQUEST,
        efforts=_HIGHEST_IS_HIGH,
        loses_schemas=True,
    ),
    "github_copilot": Service(sign_in="your GitHub Copilot subscription", login_file="access-token"),
    "chatgpt": Service(sign_in="your ChatGPT subscription", login_file="auth.json"),
    "ollama_chat": Service(
        keys=("OLLAMA_API_KEY",),
        needs_key=False,
        signs_of_use=("OLLAMA_HOST",),
        bases={"OLLAMA_API_BASE": ""},
        home="http://127.0.0.1:11434",
        is_own_server=True,
        listing=Listing.OLLAMA,
        lists_all=True,
        efforts=_THREE_EFFORTS,
        forces_tools=False,
    ),
    "lm_studio": Service(
        keys=("LM_STUDIO_API_KEY", "LM_API_TOKEN"),
        needs_key=False,
        bases={"LM_STUDIO_API_BASE": ""},
        home="http://127.0.0.1:1234/v1",
        is_own_server=True,
        listing=Listing.LM_STUDIO,
        lists_all=True,
        takes_history_as_is=True,
        forces_by_name=False,
    ),
    "hosted_vllm": Service(
        keys=("HOSTED_VLLM_API_KEY", "VLLM_API_KEY"),
        needs_key=False,
        bases={"HOSTED_VLLM_API_BASE": ""},
        needs_base=True,
        is_own_server=True,
        listing=Listing.OPENAI,
        lists_all=True,
        takes_history_as_is=True,
    ),
}
EMBEDDED = Service(needs_key=False, is_own_server=True, takes_history_as_is=True, forces_by_name=False)
# Their requests would go to the vendor, and not where the user said.
IGNORE_API_BASE = ("replicate", "microsoft_365_copilot")
# litellm's `ollama/` has no native tool calls, and its `aiohttp_openai/` is OpenAI by way of another HTTP library.
_BETTER_PREFIXES = {"ollama": "ollama_chat", "aiohttp_openai": "openai"}


def provider_prefix(model: str) -> str:
    """What stands before the first slash of a model's name, if it has one."""
    prefix, slash, _ = model.partition("/")
    return _BETTER_PREFIXES.get(prefix, prefix) if slash else ""
