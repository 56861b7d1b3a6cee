"""The parts of run.py: listing, choosing, running and reporting dEQP-VK cases."""
