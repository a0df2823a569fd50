"""Settings."""

import pytest

from copilot import config
from copilot.errors import UsageError
from copilot.folders import config_dir


def save(data):
    config_dir().mkdir(parents=True, exist_ok=True)
    (config_dir() / "config.toml").write_bytes(data)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_the_file_reads_however_it_was_saved(encoding):
    save('# Größe für das Café\r\nmodel = " a/b "  \r\n max_steps = 7\r\n'.encode(encoding))
    assert config.load({})[:1] == ("a/b",)
    assert config.load({}).max_steps == 7


def test_flags_beat_variables_which_beat_the_file(monkeypatch):
    save(b'model = "file"\nmax_steps = 1\ntimeout = 1')
    for name, value in {"COPILOT_MAX_STEPS": "2", "COPILOT_TIMEOUT": "2", "COPILOT_GITHUB_TOKEN": "x"}.items():
        monkeypatch.setenv(name, value)
    settings = config.load({"timeout": 3})
    assert (settings.model, settings.max_steps, settings.timeout) == ("file", 2, 3)


@pytest.mark.parametrize(
    "line", ["modle = 1", "max_steps = true", "yes = 2", "api_base = 'x'", "max_cost = nan", "[model]"]
)
def test_a_bad_setting_is_named_with_its_file(line):
    save(line.encode())
    with pytest.raises(UsageError, match=rf"config\.toml: {line.split()[0].strip('[]')} "):
        config.load({})
