"""The scikit-learn face of the package. Its methods only delegate."""
