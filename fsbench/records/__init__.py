"""The stored result of each cell, and the folder that holds them."""
