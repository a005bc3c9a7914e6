"""Files and IEC 61850 devices, read into frames."""
