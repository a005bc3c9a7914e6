"""The interpretation rules of IEC 60599, IEEE C57.104-2019 and DL/T 722, over arrays of samples."""
