"""Filling gaps in the daily gas series."""
