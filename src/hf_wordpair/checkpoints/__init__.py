"""What a checkpoint holds, opening one, replacing one safely, and tuning for this machine."""
