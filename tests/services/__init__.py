"""Fakes of the real services, each of which refuses what its original refuses."""
