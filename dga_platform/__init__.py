import os

# The arrays are small. On a busy machine, the libraries' threads spend most of their CPU waiting for each other.
for _threads in ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"):
    os.environ.setdefault(_threads, os.environ.get("OMP_NUM_THREADS", "1"))
