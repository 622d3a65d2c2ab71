"""What compiled code calls: guards, methods and built-ins, each charged by size."""
