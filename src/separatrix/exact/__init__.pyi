from .bayes import naive_bayes as naive_bayes
from .margin import svm as svm
