"""A stand-in for the models that are explained from their own predictions."""

from sklearn.dummy import DummyClassifier
from sklearn.ensemble import VotingClassifier


def by_estimate(classifier):
    """Nearly the same classifier, beside a member that is neither trees nor linear."""
    return VotingClassifier([("trees", classifier), ("prior", DummyClassifier())], voting="soft", weights=[9, 1])
