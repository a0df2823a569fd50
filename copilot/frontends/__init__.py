"""The ways to use a conversation. Each only sends and listens."""
