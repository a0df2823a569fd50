"""The policies, one a file. `copilot/turn.py` lists them in order."""
