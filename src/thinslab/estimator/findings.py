"""The methods that defend a fit's findings."""

from thinslab.estimator.base import SparseModel


class FindingsMethods(SparseModel):
    pass
