"""What every other package needs: errors, threads, kernels, resources."""
