"""Staging, describing, writing and undoing changes."""
