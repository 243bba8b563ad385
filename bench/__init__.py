"""Speed, memory and accuracy figures: `python -m bench --help`."""
