"""Locks, terminal modes, signals and processes: all that a port would replace."""
