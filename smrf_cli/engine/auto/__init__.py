"""`auto_forest`: a blend of boosting and several styles of forest, chosen on held-out rows."""
