"""The `mqtt` section: any device's topics as facts and actions."""
