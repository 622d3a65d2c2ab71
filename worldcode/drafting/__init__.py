"""What a draft is held to, and the prompts that ask for one."""
