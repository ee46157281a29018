"""What actions really lead to, from cases."""
