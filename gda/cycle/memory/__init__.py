"""What a run has to remember across a restart, as rows of plain data under keys."""
