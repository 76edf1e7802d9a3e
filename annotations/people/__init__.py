"""Accounts and rights."""
