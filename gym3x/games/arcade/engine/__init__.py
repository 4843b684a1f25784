"""The kernels that all games share: stepping a batch, drawing it and planning."""
