"""Several root modules: finding them, and running the binary in each."""
