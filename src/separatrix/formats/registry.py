"""The classes that a model file may hold. Loading builds these and nothing else."""

import pkgutil
from typing import Any

# A name on the left is part of the file format for ever; the class on the right may move.
CLASSES = {
    "TableModel": "separatrix.models:TableModel",
    "CostSensitive": "separatrix.models:CostSensitive",
    "Logistic": "separatrix.models.logistic:Logistic",
    "table.Encoder": "separatrix.tables.encoder:Encoder",
    "table.Schema": "separatrix.tables.schema:Schema",
    "table.Tokeniser": "separatrix.tables.tokeniser:Tokeniser",
    "SVC": "separatrix.svm:SVC",
    "NuSVC": "separatrix.svm:NuSVC",
    "SVR": "separatrix.svm:SVR",
    "NuSVR": "separatrix.svm:NuSVR",
    "OneClassSVM": "separatrix.svm:OneClassSVM",
    "BudgetSVC": "separatrix.svm:BudgetSVC",
    "LinearSVC": "separatrix.svm:LinearSVC",
    "LinearSVR": "separatrix.svm:LinearSVR",
    "NaiveBayes": "separatrix.naive_bayes:NaiveBayes",
    "BernoulliNB": "separatrix.naive_bayes:BernoulliNB",
    "CategoricalNB": "separatrix.naive_bayes:CategoricalNB",
    "ComplementNB": "separatrix.naive_bayes:ComplementNB",
    "GaussianNB": "separatrix.naive_bayes:GaussianNB",
    "MultinomialNB": "separatrix.naive_bayes:MultinomialNB",
    "TextClassifier": "separatrix.text:TextClassifier",
    "kernel.FeatureMap": "separatrix.kernels:FeatureMap",
    "kernel.Laplacian": "separatrix.kernels:Laplacian",
    "kernel.Linear": "separatrix.kernels:Linear",
    "kernel.Polynomial": "separatrix.kernels:Polynomial",
    "kernel.Product": "separatrix.kernels.algebra:Product",
    "kernel.RBF": "separatrix.kernels:RBF",
    "kernel.Scaled": "separatrix.kernels.algebra:Scaled",
    "kernel.Sigmoid": "separatrix.kernels:Sigmoid",
    "kernel.Sum": "separatrix.kernels.algebra:Sum",
}


class UnknownClassError(ValueError):
    """A file names a class that is not registered, as one from a later release may."""


def class_named(name: str) -> Any:
    """The class registered as ``name``, imported on demand."""
    if name not in CLASSES:
        raise UnknownClassError(name)
    return pkgutil.resolve_name(CLASSES[name])


def name_of(kind: type) -> str | None:
    """The name of exactly this class. A subclass has none, since it would load as its parent."""
    namesakes = (name for name, place in CLASSES.items() if place.endswith(f":{kind.__name__}"))
    return next((name for name in namesakes if class_named(name) is kind), None)
