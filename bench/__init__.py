"""Benchmarks, and comparisons with git on real repositories. None of them is a test."""
