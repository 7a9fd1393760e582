from .bayes import naive_bayes as naive_bayes
from .given import naive_bayes_given as naive_bayes_given
from .kernel_verdict import kernel as kernel
from .margin import svm as svm
