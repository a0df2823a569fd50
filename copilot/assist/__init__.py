"""All help for small models."""
