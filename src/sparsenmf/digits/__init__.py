"""The digits experiment: draws, features, classifier and controls. Images are rows here."""
