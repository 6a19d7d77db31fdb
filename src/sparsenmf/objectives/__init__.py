"""What is lowered: a cost, penalties, weights, and entries held at zero."""
