"""Fault types learned from labelled cases, and the verdict that the platform publishes."""
