"""Linear features: from an observation to x(s), whose weighted sum stands in for a table's row."""
