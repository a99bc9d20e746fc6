"""The selector contract, and the host that does each selector's chores."""
