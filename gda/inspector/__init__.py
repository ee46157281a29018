"""Reading traces: as text, and in the browser."""
