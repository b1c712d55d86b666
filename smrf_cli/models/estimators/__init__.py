"""scikit-learn estimators, as thin adapters over the kinds. Nothing else imports scikit-learn."""
