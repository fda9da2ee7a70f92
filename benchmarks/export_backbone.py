"""A timm model as an ONNX file, with its pooled embedding and its last feature map.

Usage: python -m benchmarks.export_backbone NAME SIDE FILE.onnx
"""

import sys

import timm
import torch


class Both(torch.nn.Module):
    def __init__(self, name):
        super().__init__()
        self.model = timm.create_model(name, pretrained=True, num_classes=0)

    def forward(self, images):
        features = self.model.forward_features(images)
        return self.model.forward_head(features), features


if __name__ == "__main__":
    name, side, path = sys.argv[1], int(sys.argv[2]), sys.argv[3]
    names = {"input_names": ["images"], "output_names": ["pooled", "features"]}
    batches = {axis: {0: "batch"} for axis in ("images", "pooled", "features")}
    example = torch.zeros(1, 3, side, side)
    torch.onnx.export(Both(name).eval(), example, path, dynamo=False, dynamic_axes=batches, **names)
