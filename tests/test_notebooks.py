import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from copilot.patch.notebook import as_cells
from copilot.patch.notebook_edit import with_cells

PLOT = {
    "output_type": "display_data",
    "metadata": {},
    "data": {"image/png": "iVBORw0K" * 900, "text/plain": ["<plot>"]},
}
FAILURE = {"output_type": "error", "ename": "NameError", "evalue": "total", "traceback": ["\x1b[31m..."]}
LAYOUTS = [
    {"indent": 1, "ensure_ascii": False},
    {"indent": 2},
    {"indent": "\t"},
    {"separators": (",", ":")},
]


def code(source, *outputs):
    lines = source.splitlines(keepends=True)
    return {"cell_type": "code", "execution_count": 1, "metadata": {}, "outputs": list(outputs), "source": lines}


def prose(source):
    return {"cell_type": "markdown", "metadata": {}, "source": source}


def saved(*cells, minor=4, layout=LAYOUTS[0]):
    metadata = {"language_info": {"name": "python"}}
    return json.dumps({"cells": cells, "metadata": metadata, "nbformat": 4, "nbformat_minor": minor}, **layout) + "\n"


CELLS = [prose("# Données"), code("total = 1\nplot(total)", PLOT), code("print(total)", FAILURE)]


def cells_after(project, old, new, *, minor=4, **more):
    project.write({"a.ipynb": saved(*CELLS, minor=minor)})
    result = project.tool("apply_patch", path="a.ipynb", old_text=old, new_text=new, **more)
    assert not result.startswith("Error:"), result
    return json.loads(project.files()["a.ipynb"])["cells"]


def test_a_notebook_reads_as_its_cells():
    assert as_cells(saved(*CELLS)) == (
        "# [cell 1: markdown]\n# Données\n"
        "# [cell 2: code]\ntotal = 1\nplot(total)\n# [cell 2: output]\n<plot>\n(image/png, not shown)\n"
        "# [cell 3: code]\nprint(total)\n# [cell 3: output]\nNameError: total\n"
    )


def test_a_long_output_is_left_out_whole():
    assert "row" not in as_cells(saved(code("x", {"output_type": "stream", "text": ["row\n"] * 100})))


@pytest.mark.parametrize("text", ["", "{", "[]", '{"cells": 1}', '{"cells": [{}]}', '{"worksheets": []}', "[" * 10**5])
def test_what_is_no_notebook_reads_as_it_is(text):
    assert as_cells(text) == text


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize(("mark", "ending"), [("", "\n"), ("\ufeff", "\r\n")])
def test_every_byte_outside_the_edited_source_stays(project, layout, mark, ending):
    def file(source):
        return (mark + saved(CELLS[0], code(source, PLOT), CELLS[2], layout=layout).replace("\n", ending)).encode()

    project.write({"a.ipynb": file("total = 1\nplot(total)")})
    project.tool("apply_patch", path="a.ipynb", old_text="1\nplot(total)", new_text='2\nplot(total, "é")\nshow()')
    assert project.files()["a.ipynb"] == file('total = 2\nplot(total, "é")\nshow()')


def test_a_hunk_edits_a_cell(project):
    project.write({"a.ipynb": saved(*CELLS)})
    project.tool("apply_patch", patch="*** Update File: a.ipynb\n@@ # [cell 1: markdown]\n-# Données\n+# Data\n+Hello")
    assert project.files()["a.ipynb"].decode() == saved(prose("# Data\nHello"), *CELLS[1:])


def test_a_rename_passes_over_outputs(project):
    project.write({"a.ipynb": saved(*CELLS)})
    project.tool("apply_patch", glob="*.ipynb", old_text="total", new_text="n")
    assert project.files()["a.ipynb"].decode() == saved(
        CELLS[0], code("n = 1\nplot(n)", PLOT), code("print(n)", FAILURE)
    )


@pytest.mark.parametrize("heading", ["# [new cell: code]", "# [cell 3: code]"])
def test_a_heading_adds_a_cell(project, heading):
    cells = cells_after(project, "plot(total)", f"plot(total)\n{heading}\nsave()\n")
    assert cells == [*CELLS[:2], code("save()") | {"execution_count": None}, CELLS[2]]


def test_a_new_cell_has_an_id_where_the_format_wants_one(project):
    assert cells_after(project, "# Données", "# Données\n# [new cell: markdown]\nHello", minor=5)[1]["id"]


def test_a_cell_is_deleted_with_its_heading(project):
    assert cells_after(project, "# [cell 2: code]\ntotal = 1\nplot(total)\n", "") == [CELLS[0], CELLS[2]]


def test_a_cell_changes_its_kind_with_its_heading(project):
    assert cells_after(project, "[cell 3: code]", "[cell 3: markdown]")[2] == prose(["print(total)"])


def test_deleting_an_output_clears_it(project):
    assert cells_after(project, "# [cell 3: output]\nNameError: total\n", "")[2] == code("print(total)")


@pytest.mark.parametrize(("old", "new"), [("NameError", "Fine"), ("# [cell 1: markdown]\n", "")])
def test_text_outside_any_source_is_refused(project, old, new):
    project.write({"a.ipynb": saved(*CELLS)})
    assert "To add a cell" in project.tool("apply_patch", path="a.ipynb", old_text=old, new_text=new)


def test_a_notebook_is_created_from_cells(project):
    project.tool("apply_patch", path="a.ipynb", new_text="# [cell 1: markdown]\nHi\n\n# [cell 2: code]\nx = 1\n")
    assert [cell["source"] for cell in json.loads(project.files()["a.ipynb"])["cells"]] == [["Hi"], ["x = 1"]]


@pytest.mark.parametrize(("new", "flagged"), [("print(total", True), ("%time print(total)", False)])
def test_a_cell_that_no_longer_parses_is_flagged(project, new, flagged):
    project.write({"a.ipynb": saved(*CELLS)})
    result = project.tool("apply_patch", path="a.ipynb", old_text="print(total)", new_text=new)
    assert ("cell 3, syntax error" in result) == flagged


PIECES = ["x", "\n", "\r\n", "\r", '"', "\\", "é", "\u2028", "\ud800", "# [cell 1: code]", "# [cell 2: output]"]
sources = st.lists(st.sampled_from(PIECES), max_size=6).map("".join)


@given(st.lists(st.tuples(sources, sources), max_size=4), st.sampled_from(LAYOUTS))
def test_any_sources_can_become_any_others(pairs, layout):
    before, after = (saved(*(code(pair[side]) for pair in pairs), layout=layout) for side in (0, 1))
    assert as_cells(with_cells(before, as_cells(after))) == as_cells(after)


@given(st.lists(sources, max_size=4), st.sampled_from(LAYOUTS))
def test_cells_that_read_the_same_change_no_byte(texts, layout):
    notebook = saved(*(code(text, {"output_type": "stream", "text": text}) for text in texts), layout=layout)
    assert with_cells(notebook, as_cells(notebook)) == notebook
