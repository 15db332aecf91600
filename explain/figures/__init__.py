"""Results as matplotlib and Graphviz drawings."""
