"""The cases of scripts/benchmark: each module lists its own in CASES."""
