import json
import random
import stat
import string
import uuid
from concurrent.futures import ThreadPoolExecutor

import pytest
from hypothesis import given
from hypothesis import strategies as st

from copilot.errors import Refusal
from copilot.folders import state_dir
from copilot.masking.masker import PLACEHOLDER, Masker
from tests.made_up import characters, key_block, key_lines, leaked, planted, token

rng = random.Random(0)
TOKEN, VALUE, OTHER = token(rng), characters(rng, 32), characters(rng, 32)
HEX = characters(rng, 32, "0123456789abcdef")
KEY = key_lines(rng)
UUID = str(uuid.UUID(HEX))
NAMED = f'api_key = "{VALUE}"\n'


def shape(text, masker=None):
    """The masked text, with a dot for each placeholder."""
    return PLACEHOLDER.sub("•", (masker or Masker()).mask(text))


def placeholder(text, masker):
    return PLACEHOLDER.search(masker.mask(text))[0]


@pytest.fixture
def no_state(monkeypatch, tmp_path):
    (tmp_path / "file").touch()
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / "file"))


VENDORS = [
    ("github_pat_", 82),
    ("glpat-", 20),
    ("sk-proj-", 120),
    ("sk-ant-api03-", 95),
    ("AIza", 35),
    ("hf_", 34),
    ("npm_", 36),
    ("sk_live_", 24),
    ("xoxb-1234567890-1234567890123-", 24),
    (f"SG.{characters(rng, 22)}.", 43),
    (f"eyJ{characters(rng, 30)}.eyJ{characters(rng, 60)}.", 43),
]


@pytest.mark.parametrize(("prefix", "length"), VENDORS, ids=lambda value: str(value)[:8])
def test_a_vendors_token_needs_no_name(prefix, length):
    assert shape(f"use {prefix}{characters(random.Random(1), length)}, please") == "use •, please"


def test_an_aws_key_id_is_masked():
    assert shape("AKIA" + characters(random.Random(1), 16, string.ascii_uppercase + "234567")) == "•"


@pytest.mark.parametrize("before", ["", "\\n", "%3D", "\x1b[31m", "é", "TOKEN_", "+"])
def test_a_token_is_found_after(before):
    assert shape(before + TOKEN) == before + "•"


@pytest.mark.parametrize("value", [VALUE, HEX], ids=["base62", "hex"])
@pytest.mark.parametrize(
    "line",
    [
        'api_key = "•"',
        "export STRIPE_KEY=•\r\n",
        "  clientSecret: •  # production",
        '{"access_token":"•","expires":1}',
        '"api_key = \\"•\\"\\n",',
        'const apiKey: string = "•";',
        "'password' => '•',",
        'apiToken := "•"',
        '#define API_KEY "•"',
        'os.getenv("API_KEY", "•")',
        "const key = process.env.API_KEY || '•'",
        'config["SECRET_KEY"] = b"•"',
        'client.setApiKey("•")',
        "Authorization: Bearer •",
        "tool --token • --verbose",
        "https://host.test/v1?api_key=•&page=2",
        "Server=db;Password=•;Timeout=5",
        "<password>•</password>",
        '<add key="ApiKey" value="•"/>',
        "- name: API_KEY\n  value: •\n",
        'SECRET_KEY = (\n    "•"\n)',
        "TOKEN=${TOKEN:-•}",
        "my API key is •.",
        "redis://:•@cache:6379",
        "https://•@git.test/app.git",
        '{"name": "API_KEY", "value": "•"}',
        '{\n  "key": "api_key",\n  "value": "•"\n}',
        'variable "db_password" {\n  default = "•"\n}',
        'os.environ.get("API_KEY", default="•")',
        "<key>API_KEY</key>\n\t<string>•</string>",
        "token: >-\n  •\n",
        'api_key <- "•"',
        'var jwtKey = []byte("•")',
        'public string ApiKey { get; set; } = "•";',
        'API_KEYS = ["•"]',
        'api_key = f"•"',
        'api_key = """•"""',
        "**API key**: `•`",
        "**API key:** `•`",
        "DB_PW=•",
        'dbPw: "•"',
        "rootpw •",
        "export DBPASS=•",
        "smtp.pswd = •",
        'psk="•"',
        "AWS_CREDS=•",
        "curl -u admin:• https://host.test",
        'sql.Open("mysql", "root:•@tcp(db:3306)/app")',
    ],
)
def test_a_random_value_is_masked_and_nothing_round_it(line, value):
    assert shape(line.replace("•", value)) == line


@pytest.mark.parametrize("password", ["hunter22", "p@ss:w0rd!", "Zk3/x9Qw+Lm2Pq", "correcthorse"])
def test_a_password_in_an_address_need_not_look_random(password):
    assert shape(f"mysql://app:{password}@db/app") == "mysql://app:•@db/app"


@pytest.mark.parametrize(
    ("line", "marks", "length", "percent"),
    [
        ("SECRET_KEY = '•'", "!@#$%^&*(-_=+)", 50, 95),
        (
            "define('AUTH_KEY', '•');",
            "!@#$%^&*()-_ []{}<>~`+=,.;:/?|" + string.ascii_uppercase,
            64,
            75,
        ),  # not those with a space near the start
    ],
    ids=["Django", "WordPress"],
)
def test_most_keys_that_a_framework_generates_are_masked(line, marks, length, percent):
    draw = random.Random(1)
    keys = [characters(draw, length, string.ascii_lowercase + string.digits + marks) for _ in range(100)]
    assert sum(shape(line.replace("•", key)) == line for key in keys) >= percent


@pytest.mark.parametrize(
    "line",
    ['password = "•"', "DB_PASSWORD=•\n", '"User Id=sa;Password=•;Encrypt=no"', '"Pwd=•"', "<password>•</password>"],
)
def test_a_password_may_have_marks_in_it(line):
    assert shape(line.replace("•", "k9#Vq!2x" + "Lm$7@z")) == line


@pytest.mark.parametrize(
    "text",
    [
        'api_key = os.environ["OPENAI_API_KEY"]',
        "token = self._next_token_from_stream2",
        "key = WPA_KEY_MGMT_PSK_SHA256",
        'secret_name = "billing-service-credentials"',
        'password = "your-password-here"',
        '["GPTNeoXForToken", "GPTNeoXModel", "clientSecret", "proxyBaseUrl"]',
        'ApiKeyType = TypeVar("_AzureApiKeyT")',
        f'password = "md5$salt${HEX}"',
        'console.error("Error deleting key:",e),W.f.fromError(e)}finally{x("")}',
        "postgres://postgres:postgres@localhost/app",
        "https://user:password@host postgres://app:${DB_PASSWORD}@db http://localhost:8080/@scope/name",
        "gh" + "p_" + "x" * 36,
        "sk-toggleable-label-container-id",
        f'commit = "{HEX}"',
        f'cache_key = "{HEX}"',
        f'public_key = "{VALUE}"',
        f'key_id = "{VALUE}"',
        f"require host.test/auth v0.0.0-20240101120000-{HEX[:12]}",
        f'"jsonwebtoken": "github:fork/jsonwebtoken#{HEX}"',
        f"  FirebaseAuth: {HEX}{HEX[:8][::-1]}\n",
        f'token = "0x{HEX}{HEX[:8][::-1]}"',
        "docker run -u 1000:1000 --user www-data:www-data app",
        'echo "PASS: ip6$TYPE"',
        'password = "^(?=.*[a-z])(?=.*[A-Z])(?=.*[0-9])(?=.*[!@#$%^&*]).{8,64}$"',
        "\n".join(["-----BEGIN CERTIFICATE-----", *KEY, "-----END CERTIFICATE-----"]),
        f'if line == "{key_block([])[0]}":\n    return load_private_key_from_the_remaining_lines(lines)\n',
        '"password"===e.type?(0,t.jsx)(lf.f,{id:l.id,value:l.value??e.defaultValue??"",onChange:n})',
        'u={host:"",password:"",pathname:i,port:"",search:""}',
    ],
    ids=lambda text: text[:20],
)
def test_what_is_no_secret_stays(text):
    assert Masker().mask(text) == text


@pytest.mark.parametrize(
    "line", ['key = "•"', '{"Key": "•"}', '<Row key="•" />', 'data-key="•"', "itemKey: •", 'key: "uploads/•.png"']
)
def test_a_uuid_that_only_tells_things_apart_stays(line):
    assert shape(text := line.replace("•", UUID)) == text


@pytest.mark.parametrize("line", ['api_key = "•"', "HEROKU_KEY=•", "https://host.test/v1?key=•", "tool --key=•"])
def test_a_uuid_that_is_a_services_key_is_masked(line):
    assert shape(line.replace("•", UUID)) == line


DRESSINGS = {
    "plain": "\n".join,
    "crlf": "\r\n".join,
    "json": lambda lines: json.dumps({"pem": "\n".join(lines)}),
    "json in json": lambda lines: json.dumps(json.dumps("\n".join(lines))),
    "one line": " ".join,
    "added": lambda lines: "".join(f"+{line}\n" for line in lines),
    "removed": lambda lines: "".join(f"-{line}\n" for line in lines),
    "comment": lambda lines: "".join(f"// {line}\n" for line in lines),
    "strings": lambda lines: "".join(f'    "{line}\\n" +\n' for line in lines),
    "numbered": lambda lines: "".join(f"{number}\t{line}\n" for number, line in enumerate(lines, 998)),
    "hits": lambda lines: "".join(f"src/settings/keys.py:{number}:{line}\n" for number, line in enumerate(lines)),
}


@pytest.mark.parametrize("dressing", DRESSINGS)
@pytest.mark.parametrize("part", [slice(None), slice(6), slice(6, None)], ids=["whole", "head", "tail"])
def test_each_line_of_a_private_key_is_masked_in_place(dressing, part):
    for seed in range(24):
        lines = key_lines(random.Random(seed), size=600 + 2 * seed)
        expected = DRESSINGS[dressing](key_block(["LINE"] * len(lines))[part]).replace("LINE", "•")
        assert shape(DRESSINGS[dressing](key_block(lines)[part])) == expected


def test_a_key_with_escaped_slashes_is_masked():
    assert leaked(KEY, Masker().mask(json.dumps("\n".join(key_block(KEY))).replace("/", "\\/"))) == []


def test_a_key_counts_as_one_secret_once():
    masker = Masker()
    masker.mask("\n".join(key_block(KEY)) + f"\n{TOKEN} {TOKEN}")
    assert masker.take_count() == 2
    masker.mask(TOKEN)
    assert masker.take_count() == 0


@pytest.mark.parametrize(
    ("name", "value", "expected"),
    [
        ("BILLING_TOKEN", "correct-horse-battery", "•"),
        ("PGPASSWORD", VALUE, "•"),
        ("DB_PW", "correct-horse-battery", "•"),
        ("OLDPWD", VALUE, VALUE),
        ("GATEWAY", VALUE, "•"),
        ("POSTGRES_PASSWORD", "postgres", "postgres"),
        ("MAX_TOKENS", "100000000", "100000000"),
        ("SSH_KEY", "/home/me/key", "/home/me/key"),
    ],
)
def test_the_environments_secrets_are_masked_anywhere(monkeypatch, name, value, expected):
    monkeypatch.setenv(name, value)
    assert shape(f"it is {value}.", Masker(variables=["GATEWAY"])) == f"it is {expected}."


def test_a_secret_once_met_is_masked_anywhere():
    masker = Masker()
    masker.mask(NAMED)
    assert shape(f"connect({VALUE})", masker) == "connect(•)"


def test_thousands_of_secrets_are_all_learnt_and_nothing_is_logged(capfd):
    masker, values = Masker(), [characters(random.Random(seed), 32) for seed in range(3500)]
    masker.mask("".join(f"{TOKEN[:4]}{value} token={value[::-1]}\n" for value in values))
    assert shape(f"{values[7][::-1]} {values[-1][::-1]}", masker) == "• •"
    assert capfd.readouterr().err == ""


def test_what_was_quoted_before_a_secret_was_learnt_still_matches():
    masker, bare = Masker(), f"connect({VALUE})\n"
    quoted = masker.mask(bare)
    masker.mask(NAMED)
    assert masker.as_masked_in(quoted, bare) == masker.mask(bare)


def test_a_quote_cannot_confirm_a_guess():
    masker = Masker()
    masker.mask(NAMED)
    assert masker.as_masked_in(NAMED, NAMED) == NAMED


def test_a_masker_apart_teaches_and_counts_nothing():
    masker = Masker()
    masker.apart().mask(NAMED + VALUE)
    assert (masker.mask(VALUE), masker.take_count(), Masker().mask(VALUE)) == (VALUE, 0, VALUE)


def test_threads_agree():
    masker, texts = Masker(), [planted(random.Random(seed))[0] for seed in range(40)]
    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(masker.mask, texts)) == [Masker().mask(text) for text in texts]


def test_a_placeholder_is_the_same_in_the_next_run():
    assert Masker().mask(TOKEN) == Masker().mask(TOKEN)


def test_another_user_has_other_placeholders(monkeypatch, tmp_path):
    mine = Masker().mask(TOKEN)
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / "other"))
    assert Masker().mask(TOKEN) != mine


def test_masking_needs_no_state_folder(no_state):
    masker = Masker()
    assert masker.unmask_file("# new\n" + masker.mask(NAMED), [NAMED]) == "# new\n" + NAMED


def test_turned_off_it_changes_nothing():
    assert Masker(enabled=False).mask(NAMED) == NAMED


PIECES = [TOKEN, VALUE, HEX, NAMED, *key_block(KEY[:2]), "REDACTED_", "0123456789ab", "token=", "a://b:", "@c", "é"]
PIECES += ["\n", "\r\n", "\r", " ", '"', "\\n", "\udc80", "x", "+", "="]
texts = st.lists(st.sampled_from(PIECES), max_size=12).map("".join)


@given(texts)
def test_masking_twice_changes_nothing(text):
    masker = Masker().apart()
    assert masker.mask(once := masker.mask(text)) == once


@given(texts)
def test_no_line_moves(text):
    assert [c for c in Masker().apart().mask(text) if c in "\r\n"] == [c for c in text if c in "\r\n"]


@given(texts)
def test_an_edit_elsewhere_keeps_every_byte(text):
    masker = Masker().apart()
    assert masker.unmask_file(masker.mask(text) + "\n# end\n", [text]) == text + "\n# end\n"


def test_a_file_may_hold_both_a_secret_and_its_placeholder():
    masker = Masker()
    text = NAMED + masker.mask(NAMED)
    assert masker.unmask_file("# new\n" + masker.mask(text), [text]) == "# new\n" + text


def test_a_later_run_turns_a_placeholder_back():
    assert Masker().unmask_file("# new\n" + Masker().mask(NAMED), [NAMED]) == "# new\n" + NAMED


def test_another_files_placeholder_is_refused():
    masker = Masker()
    with pytest.raises(Refusal, match="does not hold"):
        masker.unmask_file(masker.mask(NAMED), [f'api_key = "{OTHER}"'])


def test_a_supplied_secret_turns_back_in_any_file_and_in_the_answer():
    masker = Masker()
    masked = masker.mask(NAMED, supplied=True)
    assert (masker.unmask_file(masked, []), masker.unmask_answer(masked)) == (NAMED, NAMED)


def test_a_secret_that_was_only_read_stays_masked_in_the_answer():
    masker = Masker()
    masker.mask(TOKEN, supplied=True)
    assert VALUE not in masker.unmask_answer(masker.mask(NAMED))


@pytest.mark.parametrize(
    "damage",
    [
        lambda whole: whole[:-1],
        lambda whole: whole[:11],
        lambda whole: whole + "0",
        lambda whole: whole[:9] + "NEW",
        lambda whole: "new" + whole[13:],
        lambda whole: whole.replace("REDACTED", "HIDDEN"),
        lambda whole: whole[:14] + "\n" + whole[14:],
        str.lower,
        str.upper,
    ],
)
def test_a_damaged_placeholder_is_refused(damage):
    masker = Masker()
    with pytest.raises(Refusal, match="damaged"):
        masker.unmask_file(f'api_key = "{damage(placeholder(NAMED, masker))}"\n', [NAMED])


def test_ordinary_words_with_the_prefix_can_be_written():
    assert Masker().unmask_file("REDACTED_TEXT = 1\n", []) == "REDACTED_TEXT = 1\n"


def renamed(masker):
    return masker.unmask_file(masker.mask(NAMED).replace("api_key", "x"), [NAMED])


def test_a_secret_stays_masked_in_later_runs_when_its_name_is_edited():
    written = renamed(Masker())
    assert written == f'x = "{VALUE}"\n'
    assert shape(written) == 'x = "•"\n'


def test_a_run_that_is_already_open_hears_of_it_too():
    earlier = Masker()
    earlier.mask("nothing so far")
    assert shape(renamed(Masker()), earlier) == 'x = "•"\n'


def test_a_key_stays_masked_when_its_markers_are_deleted():
    masker, text = Masker(), "\n".join(key_block(KEY))
    written = masker.unmask_file("\n".join(masker.mask(text).split("\n")[1:-1]), [text])
    assert leaked(KEY, Masker().mask(written)) == []


def test_what_is_stored_is_private_and_holds_no_secret():
    renamed(Masker())
    files = list(state_dir().iterdir())
    assert {stat.S_IMODE(file.stat().st_mode) for file in files} == {0o600}
    assert leaked([VALUE], "".join(file.read_text("latin-1") for file in files)) == []


def test_an_edit_that_would_expose_a_secret_is_refused_where_it_cannot_be_remembered(no_state):
    with pytest.raises(Refusal, match="no longer be recognised"):
        renamed(Masker())


def test_a_password_that_is_a_plain_word_cannot_be_taken_out_of_its_address():
    masker, text = Masker(), "mysql://app:sunshine@db/app"
    with pytest.raises(Refusal, match="no longer be recognised"):
        masker.unmask_file(placeholder(text, masker), [text])
