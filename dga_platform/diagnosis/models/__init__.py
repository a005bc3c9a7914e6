"""Fault classifiers in scikit-learn's style. Each takes [rows, 5] ppm in the order of FAULT_GASES."""
