"""Why a table model predicts what it does: for a row, and on the whole."""
