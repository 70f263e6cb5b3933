"""Plain Python around the kernels: the table of algorithms, limits, buffers, batches and results."""
