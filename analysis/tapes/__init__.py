"""What the sound of a digitised tape says about the tape: its speed, and where the recorder was stopped."""
