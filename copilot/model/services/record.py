"""What can differ from one service to the next."""

from collections.abc import Mapping
from enum import Enum, auto

from copilot.events import Json
from copilot.named_tuple import NamedTuple


class Thinking(Enum):
    """How a service is asked to think, and to show it."""

    BY_EFFORT = auto()  # `reasoning_effort` is all there is
    ON_REQUEST = auto()  # it must be switched on, for its text to be sent or to be taken back
    CLAUDE = auto()
    SUMMARY = auto()  # the Responses API


class Listing(Enum):
    """Where a service tells of its models."""

    NONE = auto()  # litellm's table is all there is
    OPENAI = auto()  # `/models`
    ANTHROPIC = auto()
    GEMINI = auto()
    OLLAMA = auto()
    LM_STUDIO = auto()


class Service(NamedTuple):
    """The defaults describe a server that speaks Chat Completions, and of which nothing else is known."""

    default_model: str | None = None  # what is used when its key is set and no model is named

    # Who may come in. Where several variables are listed, the first that is set counts.
    keys: tuple[str, ...] = ()
    bearer_keys: tuple[str, ...] = ()  # those of `keys` that go in `Authorization`, where the others do not
    key_format: str = ""  # a pattern for the start of the keys that the vendor issues
    needs_key: bool = True
    sign_in: str = ""  # the other ways to sign in, in words; their credentials are litellm's to find
    signs_of_use: tuple[str, ...] = ()  # variables that show it to be set up, beside its keys and endpoints
    login_file: str = ""  # what litellm's device login leaves in its folder for the service

    # Where it is.
    bases: Mapping[str, str] = {}  # a variable that holds an endpoint: the path that its readers add to it
    home: str | None = None  # the endpoint that it has unless it is told of another
    needs_base: bool = False
    is_own_server: bool = False  # the user runs it, so it is free, and litellm's table says nothing of its models
    variables: Mapping[str, tuple[str, ...]] = {}  # an argument of litellm's: the vendor's own variables for it
    header_variables: Mapping[str, str] = {}  # a header: the variable that holds its value
    header_lines: str = ""  # a variable that holds `Name: value` lines
    listing: Listing = Listing.NONE
    lists_all: bool = False  # litellm's table knows too few of its models to list them

    # What a request holds.
    thinking: Thinking = Thinking.BY_EFFORT
    efforts: Mapping[str, str] = {}  # an effort that it lacks: the nearest that it has
    body: Json = {}  # noqa: RUF012 (more fields)
    session_field: str = ""  # leads the requests of a session to one cache
    refuses: tuple[str, ...] = ()  # optional fields
    takes_history_as_is: bool = False  # litellm has nothing to translate in the messages
    needs_output_limit: bool = False  # its default is short
    may_lose_tools: bool = False  # litellm sends them only to the models that its table says can call them
    needs_tools: bool = False  # it refuses a history with calls, unless the request has tools
    forces_tools: bool = True
    forces_by_name: bool = True
    loses_schemas: bool = False  # litellm's translation drops parts of a JSON Schema

    # What a reply holds.
    may_tag_thinking: bool = True  # `<think>` may open the text
    reports_cost: bool = False
