"""Speed and quality, side by side with other tools. Run `python -m benchmarks --help`."""
