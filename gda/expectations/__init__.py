"""What should hold, given a plan and how far it has got."""
