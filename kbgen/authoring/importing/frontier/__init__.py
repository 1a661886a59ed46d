"""Bitter Frontier's conventions."""
