"""The ranking, and `copilot find`."""

import json

import pytest

from copilot.cancel import CancelToken
from copilot.context.finding import corpus
from copilot.context.finding.places import places_of
from copilot.context.finding.query import parse_query
from copilot.context.finding.ranking import rank
from copilot.workspace.files import Workspace

TOKEN = "ghp_" + "Zq8xWv3kLm9PtR2jNq7HyJ4sQw6GzX1uKo5i"  # no part of it is hexadecimal, as a placeholder is
SHOP = {
    "src/shop/cart.py": "class Cart:\n    def total(self):\n        return sum(self.prices)\n\n"
    "    def empty(self):\n        self.prices = []\n",
    "src/shop/shipping.py": "import days\n\n\ndef estimate_delivery_date(order, holidays):\n    return days.add(3)\n",
    "web/coupon.js": "exports.redeemCoupon = function (code) {\n  return !ledger.has(code);\n};\n",
    "stock/count.go": "package stock\n\nfunc (w *Warehouse) RestockShelves() int {\n\treturn 0\n}\n",
    "jobs/invoice.pl": "sub print_invoice {\n  return 1;\n}\n",
    "src/shop/tax.py": "def rate():\n    return 19  # 增值税税率\n\n\ndef other():\n    return 0  # налоговая льгота\n",
    "tests/test_shipping.py": "def test_delivery_date():\n    assert estimate_delivery_date(order, holidays)\n",
    "docs/shipping.md": "The delivery date allows for holidays.\n",
}


def finished(work, events=None):
    while True:
        try:
            event = next(work)
        except StopIteration as end:
            return end.value
        if events is not None:
            events.append(event)


def found(project, text, effort=corpus.THOROUGH, masker=None, events=None):
    return places_of(finished(rank(Workspace(project.root, masker), parse_query(text), CancelToken(), effort), events))


def paths(project, text, **how):
    return list(dict.fromkeys(place.path for place in found(project, text, **how)))


def numbered_functions(count):
    return "".join(f"def step_{n}(x):\n    return x + {n * 7919}\n\n\n" for n in range(count))


@pytest.fixture(autouse=True)
def shop(project):
    project.write(SHOP)


@pytest.mark.parametrize(
    ("text", "path", "name"),
    [
        ("The delivery date ignores holidays", "src/shop/shipping.py", "estimate_delivery_date"),
        ("A coupon can be redeemed twice", "web/coupon.js", "exports.redeemCoupon"),
        ("shelves are never restocked", "stock/count.go", "Warehouse.RestockShelves"),
        ("Cart.empty() keeps things", "src/shop/cart.py", "Cart.empty"),
        ("printing invoices", "jobs/invoice.pl", ""),
        ("增值税怎么算", "src/shop/tax.py", "rate"),
        ("где налоговые льготы", "src/shop/tax.py", "other"),
        ("the test of the delivery date", "tests/test_shipping.py", "test_delivery_date"),
    ],
)
def test_the_best_place_comes_first(project, text, path, name):
    best = found(project, text)[0]
    assert (best.path, best.name) == (path, name)


@pytest.mark.parametrize(
    ("path", "traceback"),
    [
        ("app/deep.py", 'Traceback (most recent call last):\n  File "/srv/x/src/shop/cart.py", line 3, in total\n'
         '  File "/srv/x/app/deep.py", line 70, in inner\nKeyError'),
        ("app/deep.js", "TypeError: no\n    at inner (file:///srv/app/deep.js:70:11)\n    at /srv/web/coupon.js:2:3"),
        ("app/deep.go", "panic: no\n\ngoroutine 1 [running]:\nmain.inner()\n\t/build/app/deep.go:70 +0x1d"),
        ("crates/app/src/deep.rs", "thread 'main' panicked at src/deep.rs:70:9:\nno"),
        ("src/main/java/com/shop/Deep.java", "java.lang.Error\n\tat com.shop.Deep$Inner.run(Deep.java:70)"),
        ("src/Deep.kt", "java.lang.Error\n\tat com.shop.Deep.run(Deep.kt:70)"),
        ("App/Deep.cs", "Error\n   at App.Deep.Run() in C:\\build\\App\\Deep.cs:line 70"),
        ("app/deep.rb", "./app/deep.rb:70:in `inner': no (RuntimeError)"),
        ("app/deep.php", "Fatal error: no in /var/www/app/deep.php on line 70"),
        ("app/deep.ts", "app/deep.ts(70,3): error TS2322: no"),
    ],
)  # fmt: skip
def test_the_innermost_frame_comes_first(project, path, traceback):
    project.write({path: "x\n" * 100, f"elsewhere/other{path[path.index('.') :]}": "no inner error\n"})
    best = found(project, traceback)[0]
    assert (best.path, best.line) == (path, 70)


@pytest.mark.parametrize(("cited", "lines"), [("1", (1, 3)), ("4", (2, 4)), ("3-7", (2, 7)), ("3 pay.py:1", (1, 3))])
def test_a_place_holds_the_cited_lines_outside_its_definition(project, cited, lines):
    project.write({"pay.py": "# In cents.\ndef charge():\n    pass\n\n\ndef refund():\n    pass\n"})
    (place,) = [place for place in found(project, f"pay.py:{cited}") if place.name == "charge"]
    assert (place.first, place.last) == lines


def test_a_librarys_frame_is_not_taken_for_a_file_of_the_same_name(project):
    text = '  File "/srv/web/coupon.js", line 2, in a\n  File "/venv/site-packages/other/cart.py", line 3, in b'
    assert paths(project, text)[0] == "web/coupon.js"


def test_a_frame_of_another_version_leads_to_its_function(project):
    project.write({"app/long.py": numbered_functions(100)})
    assert found(project, 'File "/srv/app/long.py", line 2, in step_50')[0].name == "step_50"


def test_a_name_that_is_a_common_word_is_found(project):
    project.write({"menu.py": "x = 1\n\n\ndef help():\n    pass\n"})
    assert found(project, "help")[0].name == "help"


def test_a_report_forms_list_of_versions_is_passed_over(project):
    project.write({"versions.py": "def show_versions():\n    return ['numpy', 'scipy']\n"})
    assert "versions.py" not in paths(project, "Coupons fail\n### Versions\nnumpy: 1.2.3\nscipy: None\n<!-- show -->")


@pytest.mark.parametrize("path", ["web/scroll-lock.ts", "web/array-min.ts", "bin/db", "bin/log"])
def test_source_that_is_named_like_data_is_found(project, path):
    project.write({path: "freeze_zebra()\n"})
    assert paths(project, "zebra") == [path]


@pytest.mark.parametrize("path", ["package-lock.json", "pnpm-lock.yaml", "web/app.min.js", "run.log"])
def test_lock_files_bundles_and_logs_are_passed_over(project, path):
    project.write({path: "zebra\n"})
    assert paths(project, "zebra") == []


@pytest.mark.parametrize(
    ("comment", "text"),
    [("भुगतान करें।", "भुगतान"), ("கட்டணம் செலுத்து", "கட்டணம்"), ("ការទូទាត់ប្រាក់", "ទូទាត់"), ("re\u0301sume\u0301", "résumé")],
    ids=["Hindi", "Tamil", "Khmer", "decomposed"],
)
def test_words_with_combining_marks_are_found(project, comment, text):
    project.write({"pay.py": f"x = 1  # {comment}\n"})
    assert paths(project, text) == ["pay.py"]


def test_a_listing_that_ends_before_any_file_finds_nothing(project):
    assert found(project, "delivery date", effort=corpus.QUICK._replace(listed_files=0)) == []


def test_ten_files_are_covered(project):
    project.write({f"parts/part_{n}.py": "def refund(): pass\n" * 20 for n in range(30)})
    assert len(paths(project, "refund")) >= 10


@pytest.mark.parametrize("text", ["refund policy", "private/refunds.py:1", ".env"])
def test_hidden_files_are_not_found(project, text):
    project.write({".copilotignore": "p*e/\n", "private/refunds.py": "refund_policy = 1\n", ".env": "REFUND=1\n"})
    assert paths(project, text) == []


def test_a_secret_cannot_be_probed(project):
    project.write({"keys.py": f'value = "{TOKEN}"\n'})
    assert paths(project, TOKEN[4:]) == []


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_files_are_read_as_people_save_them(project, encoding):
    project.write({"old.py": "# café crème\r\n\r\n\r\ndef refund_money():\r\n    pass\r\n".encode(encoding)})
    assert found(project, "refund money")[0][:4] == ("old.py", 4, 5, "refund_money")


def test_a_notebook_is_found_by_its_cells(project):
    cell = {"cell_type": "code", "metadata": {}, "outputs": [], "source": ["x = 1\n", "plot_revenue(x)"]}
    project.write({"a.ipynb": json.dumps({"cells": [cell], "metadata": {}, "nbformat": 4, "nbformat_minor": 4})})
    assert found(project, "plot the revenue")[0].heading == "plot_revenue(x)"


class TestProjectTooLargeToIndex:
    @pytest.fixture(autouse=True)
    def small_limit(self, monkeypatch):
        monkeypatch.setattr(corpus, "MAX_INDEXED_FILES", 3)

    def test_a_name_is_found_in_any_file(self, project):
        project.write({"a/b.py": "def settle_debts():\n    pass\n"})
        assert paths(project, "settle_debts is slow")[0] == "a/b.py"

    def test_words_are_found_by_path(self, project):
        assert paths(project, "why is shipping late")[0] == "src/shop/shipping.py"

    def test_a_secret_cannot_be_probed(self, project):
        project.write({"a/b.py": f'value = "{TOKEN}"\n'})
        assert paths(project, f"value {TOKEN[:12]}") == paths(project, "value ghp_Zq8xWv3X")

    def test_folders_named_like_the_query_are_listed_first(self, project):
        project.write({f"area_{n}/code.py": "x = 1\n" for n in range(20)} | {"z_refunds/code.py": "refund = 1\n"})
        assert paths(project, "late refunds", effort=corpus.QUICK._replace(listed_files=3)) == ["z_refunds/code.py"]


def test_the_command_prints_a_line_and_a_heading_for_each_place(project):
    out = project.run("find", "delivery", "date").out
    assert out.splitlines()[0] == "src/shop/shipping.py:4: def estimate_delivery_date(order, holidays):"


def test_the_command_takes_stdin_and_prints_json(project):
    best = project.run("find", "--json", stdin=b"src/shop/cart.py:6").json[0]
    assert best == {"path": "src/shop/cart.py", "start_line": 5, "end_line": 6, "name": "Cart.empty"}


def test_no_match_is_exit_1(project):
    run = project.run("find", "--json", "zebra")
    assert (run.code, run.json) == (1, [])


def test_no_text_is_exit_2(project):
    assert project.run("find").code == 2


def test_a_heading_cannot_steer_the_terminal(project):
    project.write({"a\nb.py": "def refund(): '\x1b[2J'\n"})
    assert project.run("find", "refund").out == "a\\nb.py:1: def refund(): '\\x1b[2J'\n"
