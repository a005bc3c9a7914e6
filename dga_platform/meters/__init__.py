"""How electricity meters fail: a K2 Bayesian network over failure records, cause analysis and failure rates."""
