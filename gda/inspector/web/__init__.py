"""The inspector in the browser: what its page is told, and how the page gets there."""
