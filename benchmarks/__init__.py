"""Speed beside the peers. Run `python -m benchmarks` in the checkout."""
