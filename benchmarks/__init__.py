"""Figures and fits. Run each as `python -m benchmarks.FOLDER.NAME`."""

from orchive.cli import use_one_thread

use_one_thread()
