"""The `gda` command. Each module imports what it needs when it runs, not before."""
