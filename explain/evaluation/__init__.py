"""How good are the predictions? Everything here works on `Predictions`, and knows no model."""
