"""Keeping secrets inside text from the model."""
