"""The stored selections and scores, the metrics that follow from them, and the folder that holds them."""
