"""Take a policy out of its run: as ONNX, as safetensors or as C."""

from worldloom.deploy.files import SUFFIXES, export_policy, load_policy
from worldloom.deploy.trained import Trained

__all__ = ["SUFFIXES", "Trained", "export_policy", "load_policy"]
