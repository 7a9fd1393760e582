from .comparing import compare as compare
from .tuning import tune as tune
