"""Point-cloud networks in PyTorch. Tensors are clouds x points x channels, and keys are the authors'."""
