"""What a notebook shows of runs, steps, solutions, reports and studies. It needs neither Qt nor a display."""
