"""A policy as ONNX or C: one graph of operations, made exactly or by imitation, and rendered."""
