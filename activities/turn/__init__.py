"""The activities of one turn: call the model, check its tool calls, and run them."""
