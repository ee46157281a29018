"""A robot of a pyrobosim world, with knowledge that is derived from that world."""
