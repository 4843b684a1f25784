"""All that touches Numba or LLVM: decorators, the disk cache and hand-written instructions."""
