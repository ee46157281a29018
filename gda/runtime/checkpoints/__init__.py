"""All that a cycle holds between two inputs, as plain data. Taking it changes nothing."""
