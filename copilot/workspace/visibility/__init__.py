"""Which paths the model may see."""
