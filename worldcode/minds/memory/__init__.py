"""What an agent keeps from tick to tick: its capsule and memories, how they are stored, searched and read back."""
