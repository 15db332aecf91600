"""A local web page for looking up single predictions."""
