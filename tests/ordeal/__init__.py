"""Missions under crashes and a bad network, judged by what really happened.

`virtual` runs one on virtual time and `real` on processes. Both have the same `missions`, `robot`
and `operator`, and fill in the same `record`, which is all that the `judge` reads.
"""
