"""The model, its reader, the state and the compiled evaluator."""
