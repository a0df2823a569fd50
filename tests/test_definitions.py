"""The definitions that outlines, `symbol`, grep's headings and the ranking rest on."""

import pytest

from copilot.workspace.syntax import definitions

NAMES = {
    "a.py": ("class Cart:\n    def total(self):\n        pass\ndef free(): pass\n", "Cart Cart.total free"),
    "assigned.js": (
        "exports.redeem = function (code) {};\nCart.prototype.total = () => 1;\nx.size = 3;\n",
        "exports.redeem Cart.total",
    ),
    "object.js": (
        "const api = { get: function () {}, 'put': () => 1, drop() {}, size: 3 };\n",
        "api api.get api.put api.drop",
    ),
    "field.js": ("class Cart { total = () => 1; size = 3; }\n", "Cart Cart.total"),
    "field.ts": ("class Cart { private total = (): number => 1; }\ninterface Item {}\n", "Cart Cart.total Item"),
    "wrapped.tsx": ("const Row = memo(() => <tr/>);\nconst ids = rows.map((row) => row.id);\n", "Row"),
    "a.go": ("package a\ntype Cart struct{}\nfunc (c *Cart[T]) Total() {}\nfunc Free() {}\n", "Cart Cart.Total Free"),
    "a.rs": ("mod other;\nimpl<T> Display for Cart<T> {\n    fn fmt(&self) {}\n}\n", "Cart Cart.fmt"),
    "A.java": ("class Cart { Cart() {} int total() { return 1; } }\n", "Cart Cart.Cart Cart.total"),
    "a.c": ("struct cart { int n; };\nstatic struct cart *make(void) { }\n#define MAX(a) a\n", "cart make MAX"),
    "a.cpp": ("int &Cart<T>::total() { }\nclass Box { void open() {} };\n", "Cart.total Box Box.open"),
    "a.cs": ("class Cart { int Size { get; } void Add() {} }\n", "Cart Cart.Size Cart.Add"),
    "a.rb": ("module Shop\n  class Cart\n    def self.make\n    end\n  end\nend\n", "Shop Shop.Cart Shop.Cart.make"),
    "a.php": ("<?php\ntrait Priced { function total() {} }\n", "Priced Priced.total"),
    "a.kt": ("class Cart {\n    fun total() {}\n}\n", "Cart Cart.total"),
    "a.swift": ("extension Cart {\n    func total() {}\n}\n", "Cart Cart.total"),
    "a.scala": ("object Cart { def total = 1 }\n", "Cart Cart.total"),
    "a.dart": (
        "class Cart {\n  int total(int n) { return 1; }\n  int get size => 1;\n}\nvoid main() {}\n",
        "Cart Cart.total Cart.size main",
    ),
    "a.lua": ("function Cart:total() end\nCart.size = function() end\nlocal n = 1\n", "Cart.total Cart.size"),
    "a.sh": ("deploy() { echo; }\n", "deploy"),
    "a.ex": ("defmodule Cart do\n  def total(c) when c do\n    sum(c)\n  end\nend\n", "Cart Cart.total"),
    "a.hs": ("data Cart = Cart\ntotal :: Cart -> Int\ntotal c = 1\n", "Cart total"),
    "a.sol": ("contract Cart { function total() public {} }\n", "Cart Cart.total"),
    "a.zig": ("fn total() void {}\n", "total"),
}
DECORATED = {
    "a.py": "x = 1\n@cache(\n    3)\n# why\n@other\ndef total():\n    pass\n",
    "a.ts": "let x;\n@Component({\n})\n// why\n@Other()\nexport class Cart {\n}\n",
    "a.rs": "use a;\n#[derive(\n    Debug)]\n/// why\n#[other]\nstruct Cart {\n}\n",
    "A.java": "import a;\n@Entity(\n    3)\n// why\n@Other\nclass Cart {\n}\n",
}


@pytest.mark.parametrize("path", NAMES)
def test_definitions_are_named_with_their_owners(path):
    text, names = NAMES[path]
    assert [found.full_name for found in definitions(path, text)] == names.split()


@pytest.mark.parametrize("path", DECORATED)
def test_decorators_are_inside_the_range(path):
    (found,) = definitions(path, DECORATED[path])
    assert (found.first, found.line, found.last) == (2, 6, 7)


@pytest.mark.parametrize("ending", ["\n", "\r\n", "\r"])
def test_lines_are_counted_as_an_editor_counts_them(ending):
    (found,) = definitions("a.py", ending.join(["x = 'é\f\udcff'", "def total():", "    pass"]))
    assert (found.first, found.last) == (2, 3)


def test_a_minified_line_is_passed_over():
    text = "function a(){return 1};" * 50_000 + "\nfunction plain() {}\n"
    assert [(found.name, found.first) for found in definitions("a.js", text)] == [("plain", 2)]
