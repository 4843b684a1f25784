"""What every game shares: vector lanes, random streams, threads and saved states."""
