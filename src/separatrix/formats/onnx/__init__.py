"""Fitted models as ONNX graphs of plain float64 operators."""
