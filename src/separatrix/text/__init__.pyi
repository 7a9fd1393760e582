from .classifier import TextClassifier as TextClassifier
