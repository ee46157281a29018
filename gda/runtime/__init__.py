"""All waiting: the loop, the transports and trace output."""
