"""HTN and HGN methods, from plans."""
