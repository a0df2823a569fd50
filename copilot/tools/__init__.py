"""The model's four tools. None of them writes: `apply_patch` only stages."""

from copilot.tools import apply_patch, grep, list_dir, read_file
from copilot.tools.tool import Tool

PATCH_TOOL = "apply_patch"
NAMES = ("read_file", "list_dir", "grep", PATCH_TOOL)


def toolbox(*, envelope: bool) -> dict[str, Tool]:
    """The tools by name. `envelope` says which form of patch the model is told about first."""
    patch = apply_patch.ENVELOPE_TOOL if envelope else apply_patch.REPLACING_TOOL
    return dict(zip(NAMES, (read_file.TOOL, list_dir.TOOL, grep.TOOL, patch), strict=True))
