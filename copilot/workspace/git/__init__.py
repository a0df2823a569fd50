"""Reading a repository without running anything that it names."""
