"""`ask` and the other commands whose output a script may read."""
