"""What every game shares: compiling, caching, vector lanes, threads and saved states."""
