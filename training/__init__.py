"""Turns a folder of structures into the packer's weights. Run `python -m training --help`."""
