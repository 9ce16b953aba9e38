"""Networks, solvers and bookkeeping for the examples."""
