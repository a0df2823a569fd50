"""litellm, set up to translate requests and replies and do nothing else. No other module imports it."""

import json
import logging
import sys
import warnings
from types import SimpleNamespace
from typing import Any

from copilot.system.variables import set_for_libraries

set_for_libraries(
    {
        "LITELLM_MODE": "PRODUCTION",  # or importing it loads a `.env`
        "LITELLM_LOCAL_MODEL_COST_MAP": "True",  # or it downloads these two tables
        "LITELLM_LOCAL_ANTHROPIC_BETA_HEADERS": "True",
    }
)

import litellm as _litellm
import orjson
from litellm.litellm_core_utils import core_helpers, litellm_logging, streaming_handler
from litellm.litellm_core_utils.prompt_templates import factory
from litellm.llms.base_llm.base_model_iterator import BaseModelResponseIterator
from litellm.llms.base_llm.chat.transformation import BaseLLMException
from litellm.llms.cohere.common_utils import CohereV2ModelResponseIterator
from litellm.llms.custom_httpx import http_handler, llm_http_handler
from litellm.responses import bridge_check

litellm: Any = _litellm  # its annotations describe a wider interface than a strict checker can follow
litellm.suppress_debug_info = True  # or it prints to stdout
litellm.disable_hf_tokenizer_download = True
litellm.disable_token_counter = True  # the services count, and its tokenizer is slow to load
litellm.drop_params = True
litellm.REPEATED_STREAMING_CHUNK_LIMIT = sys.maxsize  # a table of zeros is a valid reply
logging.disable(logging.CRITICAL)
warnings.simplefilter("ignore")

# Repairs. They reach into litellm, which is why it is held to one release. Each has a test in tests/services.

_NATURAL_ENDS = {"stop", "end_turn", "stop_sequence", "eos", "eos_token", "complete"}


class _FinishReasons(dict[str, str]):
    """litellm's table of finish reasons calls failures and unknown reasons `stop`. This one leaves them as they are."""

    def get(self, reason: str, _: object = None) -> str:
        if reason.lower() in _NATURAL_ENDS:
            return "stop"
        usual = super().get(reason, reason)
        return reason if usual == "stop" else usual


core_helpers._FINISH_REASON_MAP = _FinishReasons(core_helpers._FINISH_REASON_MAP)


def _streams(model: str, **_: object) -> bool:
    """litellm takes a model that it does not know, such as a deployment on Azure, for one that cannot stream."""
    return litellm.model_cost.get(model, {}).get("supports_native_streaming") is not False


litellm.utils.supports_native_streaming = _streams
# For Bedrock it moves all calls behind all thinking, but Claude takes its blocks back only in their order.
factory._sort_bedrock_assistant_content_blocks = lambda blocks, **_: blocks


def _parse_line(self: Any, str_line: str) -> Any:
    """Some parsers pass over an error in the stream, and the `[DONE]` after it would make half a reply an answer."""
    chunk = _usual_parse_line(self, str_line)
    if '"error"' in str_line and (error := (self.string_to_dict_parser(str_line) or {}).get("error")):
        raise BaseLLMException(500, json.dumps({"error": error}))
    return chunk


def _parse_cohere(self: Any, chunk: dict[str, Any]) -> Any:
    """litellm looks for the end of a reply in another shape than Cohere's SDK gives it, and so never finds it."""
    is_end = chunk.get("type") == "message-end"
    return _usual_parse_cohere(self, {"event": "message-end", "data": chunk} if is_end else chunk)


_usual_parse_line = BaseModelResponseIterator._handle_string_chunk
_usual_parse_cohere = CohereV2ModelResponseIterator.chunk_parser
BaseModelResponseIterator._handle_string_chunk = _parse_line
CohereV2ModelResponseIterator.chunk_parser = _parse_cohere

# Savings: work that no option turns off, and that no request of ours needs. tests/services/test_overhead.py counts it.


def _nothing(*_: object, **__: object) -> None:
    pass


async def _nothing_awaited(*_: object, **__: object) -> None:
    pass


def _as_given(*_: object, input: object, tools: object = None, **__: object) -> tuple[object, object]:
    return input, tools


def _quickly_encoded(body: object, **options: Any) -> str:
    try:
        return json.dumps(body, **options) if options else orjson.dumps(body).decode()
    except orjson.JSONEncodeError:  # such as for a number past 64 bits in a model's call
        return json.dumps(body)


def _as_bytes(body: str) -> bytes | str:
    try:
        return body.encode()
    except UnicodeEncodeError:
        return str(_usual_repair(body))


# This searches each request for half of a surrogate pair. Encoding it, which comes next, finds one sooner.
_usual_repair, http_handler._repair_surrogates = http_handler._repair_surrogates, _as_bytes
# Each request holds the whole history, which `json` takes ten times as long to encode.
llm_http_handler.json = SimpleNamespace(dumps=_quickly_encoded, loads=json.loads)
# These copy, price and describe each request and reply, for logs that nobody reads.
litellm.utils.update_response_metadata = streaming_handler.get_api_base = _nothing
litellm_logging.Logging.response_cost_calculator = litellm_logging.Logging.post_call = _nothing
litellm_logging.Logging.dispatch_success_handlers = _nothing_awaited
# This copies the whole history to see that it has at most four cache marks. Ours has three.
litellm.AnthropicConfig._messages_within_cache_control_cap = staticmethod(lambda messages, *_, **__: messages)
# This searches the whole history for cache marks to remove. Only Claude gets any, and not by the Responses API.
litellm.OpenAIResponsesAPIConfig.remove_cache_control_flag_from_input_and_tools = _as_given
# Most routes load a tokenizer, and use it only for replies that are not streamed.
litellm.main._encoding_cache = SimpleNamespace(encode=lambda *_, **__: [])


def needs_responses_api(provider: str, name: str, effort: str | None, api_base: str | None) -> bool:
    """Whether litellm would send a request with tools to the Responses API, and not to Chat Completions."""
    tools = [{"type": "function", "name": "any"}]
    info, _ = bridge_check.responses_api_bridge_check(
        name, provider, tools=tools, reasoning_effort=effort, api_base=api_base
    )
    return bool(info.get("mode") == "responses")
