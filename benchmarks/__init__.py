"""Figures and fits. Run each as `python -m benchmarks.FOLDER.NAME`."""
