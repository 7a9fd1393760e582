from .discrete_nb import BernoulliNB as BernoulliNB
from .discrete_nb import CategoricalNB as CategoricalNB
from .discrete_nb import ComplementNB as ComplementNB
from .discrete_nb import MultinomialNB as MultinomialNB
from .gaussian_nb import GaussianNB as GaussianNB
from .mixed import NaiveBayes as NaiveBayes
