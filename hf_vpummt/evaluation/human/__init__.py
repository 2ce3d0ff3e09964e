"""Human evaluation: blinded sheets for raters, and a summary of their ratings."""
