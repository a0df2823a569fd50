"""What goes to the model unasked."""
