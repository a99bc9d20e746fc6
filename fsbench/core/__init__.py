"""What every layer needs: errors, names, digests, atomic files and compiling."""
