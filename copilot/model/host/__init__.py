"""The background process that holds litellm, and the way to it."""
