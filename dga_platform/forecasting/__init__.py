"""Forecasters behind one interface, their backtests and their tuning."""
