"""A terminal coding copilot with four tools and one approval gate."""

__version__ = "0.2.0"
