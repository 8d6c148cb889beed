"""The feature comparison: which company has which feature, from its pages, its posts and our notes."""
