# Nothing goes wrong.
surprises: []
