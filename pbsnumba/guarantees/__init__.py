"""Learning from sample problems: distributions, the quantile rule, conditions and the model."""
