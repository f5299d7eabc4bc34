"""Several root modules: running the binary in each, and proving and writing one patch for all."""
