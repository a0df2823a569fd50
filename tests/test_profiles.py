"""Profiles, and the settings for gateways."""

import pytest

from copilot import config
from copilot.errors import UsageError

FILE = """
model = "openai/home"
api_base = "http://home.test/v1"
api_key_env = "HOME_KEY"
headers = { X-Team = "search" }
max_steps = 7

[profiles.deep]
reasoning_effort = "high"

[profiles.claude]
model = "anthropic/other"

[profiles.gateway]
api_base = "http://gateway.test/v1"
"""


@pytest.fixture(autouse=True)
def file(project):
    project.write({config.settings_file(): FILE})


def chosen_at_start(name):
    return config.load({"profile": name})


def chosen_later(name):
    return config.with_profile(config.load({}), name)


@pytest.mark.parametrize("choose", [chosen_at_start, chosen_later])
@pytest.mark.parametrize(
    ("name", "endpoint"),
    [
        ("deep", ("http://home.test/v1", "HOME_KEY", {"X-Team": "search"})),
        ("claude", (None, None, {})),
        ("gateway", ("http://gateway.test/v1", None, {})),
    ],
)
def test_a_profile_keeps_the_other_settings_but_no_other_services_key(choose, name, endpoint):
    settings = choose(name)
    assert settings.max_steps == 7
    assert (settings.api_base, settings.api_key_env, settings.headers) == endpoint


def test_a_flag_beats_a_profile():
    assert config.load({"profile": "deep", "reasoning_effort": "low"}).reasoning_effort == "low"


def test_an_unknown_profile_is_refused_with_the_known_ones():
    with pytest.raises(UsageError, match="deep, claude, gateway"):
        chosen_at_start("depe")


def test_a_bad_key_in_an_unused_profile_is_named(project):
    project.write({config.settings_file(): "[profiles.work]\nmodle = 1"})
    with pytest.raises(UsageError, match=r"profiles\.work\.modle"):
        config.load({})


def test_a_key_put_in_the_place_of_its_variable_is_not_echoed():
    with pytest.raises(UsageError) as refusal:
        config.load({"api_key_env": "sk-made-up"})
    assert "made-up" not in str(refusal.value)


def test_a_profile_does_not_keep_the_modes_of_the_one_before(project):
    project.write({config.settings_file(): f"{FILE}\n[profiles.trusted]\nyes = true\nmax_steps = 99"})
    settings = config.with_profile(chosen_at_start("trusted"), "deep")
    assert (settings.yes, settings.max_steps) == (False, 7)
