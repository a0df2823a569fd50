"""`copilot acp`: the Agent Client Protocol, translated to and from a conversation."""
