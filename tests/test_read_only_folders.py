"""Dependencies and added folders: read by name, and never written."""

import pytest

from copilot.workspace.disk import Change, Node
from copilot.workspace.files import Workspace
from tests.conftest import Folder
from tests.test_visibility import refusal

DEPENDENCIES = [
    ("node_modules/\ndist/\n", "web/node_modules", "send/dist/index.js"),
    (".venv\n", ".venv/lib/python3.12/site-packages", "flask/app.py"),
    ("/vendor/*\n", "vendor", "autoload.php"),
    ("vendor/bundle\n", "vendor/bundle", "rack/rack.rb"),
]


@pytest.mark.parametrize(("rules", "folder", "name"), DEPENDENCIES)
class TestADependency:
    @pytest.fixture
    def workspace(self, project, rules, folder, name):
        project.write({".gitignore": rules, f"{folder}/{name}": "text", f"{folder}/.env": ""})
        return Workspace(project.root)

    def test_is_read_by_name(self, workspace, folder, name):
        assert workspace.read_text(workspace.resolve(f"{folder}/{name}")) == "text"

    def test_is_walked_by_name_without_its_secrets(self, workspace, folder, name):
        assert list(workspace.walk(workspace.resolve(folder))) == [f"{folder}/{name}"]

    def test_is_entered_by_no_wider_walk(self, workspace):
        assert list(workspace.walk()) == [".gitignore"]

    def test_is_never_written(self, workspace, folder):
        assert "never written" in refusal(workspace, f"{folder}/new.txt", writing=True)

    def test_stays_hidden_by_a_later_layer(self, project, workspace, folder, name):
        project.write({".copilotignore": f"{folder}/\n"})
        assert ".copilotignore" in refusal(workspace, f"{folder}/{name}")


@pytest.mark.parametrize(
    ("rules", "path"),
    [("private/\n", "private/vendor/deal.txt"), ("local.py\n", "vendor/local.py"), (".venv\n", ".venv/pip.conf")],
)
def test_what_is_only_near_a_dependency_stays_hidden(project, rules, path):
    project.write({".gitignore": rules, path: ""})
    assert "hidden" in refusal(Workspace(project.root), path)


def test_pnpms_links_are_listed_and_followed(project):
    real = "node_modules/.pnpm/send@1/node_modules/send"
    project.write({".gitignore": "node_modules\n", f"{real}/index.js": ""})
    (project.root / "node_modules/send").symlink_to(real.removeprefix("node_modules/"))
    workspace = Workspace(project.root)
    assert workspace.listing("node_modules").links == ["send"]
    assert list(workspace.walk(workspace.resolve("node_modules/send"))) == [f"{real}/index.js"]


def test_a_link_in_a_dependency_leads_to_nothing_hidden(project):
    project.write({".gitignore": "node_modules\nnotes\n", "node_modules/a/x": "", "notes": ""})
    (project.root / "node_modules/a/link").symlink_to("../../notes")
    assert "hidden" in refusal(Workspace(project.root), "node_modules/a/link")


def test_the_error_for_a_virtual_environment_names_its_packages(project):
    project.write({".gitignore": ".venv\n", ".venv/pyvenv.cfg": "", ".venv/lib/python3.12/site-packages/a.py": ""})
    assert ".venv/lib/python3.12/site-packages" in refusal(Workspace(project.root), ".venv/lib")


@pytest.fixture
def library(tmp_path):
    library = Folder(tmp_path.resolve() / "library")
    library.write({"api.py": "text", ".env": "", ".gitignore": "built\n", "built": ""})
    return library


def test_an_added_folder_is_read_by_its_absolute_path(project, library):
    workspace = Workspace(project.root, added=[library.root])
    assert workspace.resolve("../library/api.py") == f"{library.root}/api.py"
    assert workspace.read_text(f"{library.root}/api.py") == "text"


def test_an_added_folder_has_its_own_rules_read_anew(project, library):
    workspace = Workspace(project.root, added=[library.root])
    assert list(workspace.walk(str(library.root))) == [f"{library.root}/.gitignore", f"{library.root}/api.py"]
    library.write({".copilotignore": "*\n"})
    workspace.visibility.refresh()
    assert list(workspace.walk(str(library.root))) == []


@pytest.mark.parametrize("path", ["../library/api.py", "../library/new.py", "link/api.py"])
def test_an_added_folder_is_never_written(project, library, path):
    (project.root / "link").symlink_to(library.root)
    assert "never written" in refusal(Workspace(project.root, added=[library.root]), path, writing=True)


def test_the_root_wins_where_it_overlaps_an_added_folder(project):
    project.write({"a": "old", ".gitignore": "built/\n", "built/b": ""})
    workspace = Workspace(project.root, added=[project.root.parent, project.root / "built"])
    workspace.staged["a"] = Change("a", workspace.node("a"), Node(b"new", 0o100644))
    assert workspace.resolve(f"{project.root}/a", writing=True) == "a"
    assert workspace.read_text(f"{project.root}/a") == "new"
    assert "hidden" in refusal(workspace, "built/b")


@pytest.mark.parametrize("path", ["~", "~/notes.txt", "~no-such-user/notes.txt"])
def test_a_tilde_is_never_a_folders_name(project, path):
    assert "outside the project" in refusal(Workspace(project.root), path, writing=True)


def test_a_tilde_leads_to_an_added_folder_at_home(project, library, monkeypatch):
    monkeypatch.setenv("HOME", str(library.root.parent))
    assert Workspace(project.root, added=[library.root]).resolve("~/library/api.py") == f"{library.root}/api.py"
