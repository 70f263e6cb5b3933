"""Experiments on the public interface: evaluation, its tables and its plots."""
