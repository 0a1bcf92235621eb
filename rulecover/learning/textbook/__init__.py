"""PRISM and threshold covering, as the books give them."""
