"""The method that says what to measure next."""

from thinslab.estimator.base import SparseModel


class ProposingMethods(SparseModel):
    pass
