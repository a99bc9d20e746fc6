"""From a request to records: the plan, its cells and the workers that compute them."""
