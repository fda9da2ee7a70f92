"""What a notebook shows of each result: a summary in HTML, and a figure."""
