"""The archive's totals, and the page that shows them."""
