"""Export a trained policy as ONNX, safetensors or C, and load one."""

from worldloom.deploy.export import SUFFIXES, export_policy, load_policy
from worldloom.deploy.trained import Trained

__all__ = ["SUFFIXES", "Trained", "export_policy", "load_policy"]
