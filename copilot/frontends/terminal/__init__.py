"""The REPL, the view for a person, and the y/N question."""
