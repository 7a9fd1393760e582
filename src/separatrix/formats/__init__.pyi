from .libsvm.estimators import load_libsvm as load_libsvm
from .libsvm.estimators import save_libsvm as save_libsvm
from .model_file import load as load
from .model_file import save as save
from .onnx.export import export_onnx as export_onnx
