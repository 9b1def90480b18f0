"""A package, so that its files share one browser, which ends with the last of them."""
