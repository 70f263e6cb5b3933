"""The kernels of a learned guide: evaluating its network, making examples for it, and training it."""
