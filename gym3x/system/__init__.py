"""What the machine and Python provide: cores, memory, files and imports."""
