"""Simulated images, and an ONNX model with a known blind spot."""

import json

import cv2
import numpy as np


def write_model(path, batch="n", seed=0, channels_last=False):
    """Random filters on the green channel alone, so a change of red and blue is absorbed."""
    import onnx

    make, number = onnx.helper, onnx.TensorProto.FLOAT
    filters = np.random.default_rng(seed).normal(size=(16, 3, 4, 4)).astype(np.float32)
    filters[:, [0, 2]] = 0
    nodes = [
        make.make_node(
            "Transpose", ["images"], ["x"], perm=[0, 3, 1, 2] if channels_last else [0, 1, 2, 3]
        ),
        make.make_node("Conv", ["x", "filters"], ["filtered"], strides=[4, 4]),
        make.make_node("Relu", ["filtered"], ["y"]),
        make.make_node(
            "Transpose", ["y"], ["map"], perm=[0, 2, 3, 1] if channels_last else [0, 1, 2, 3]
        ),
    ]
    shapes = ([32, 32, 3], [8, 8, 16]) if channels_last else ([3, 32, 32], [16, 8, 8])
    ends = [
        [make.make_tensor_value_info(n, number, [batch, *s])]
        for n, s in zip(("images", "map"), shapes, strict=True)
    ]
    graph = make.make_graph(
        nodes, "green", *ends, [onnx.numpy_helper.from_array(filters, "filters")]
    )
    onnx.save(make.make_model(graph, ir_version=8, opset_imports=[make.make_opsetid("", 17)]), path)
    return path


def write_images(folder, count, seed, red=1.0, grain=0.0):
    random = np.random.default_rng(seed)
    folder.mkdir()
    for number in range(count):
        image = cv2.resize(random.uniform(60, 200, (4, 4, 3)), (32, 32)) * [1, 1, red]
        cv2.imwrite(
            str(folder / f"{number}.png"),
            (image + random.normal(0, 2 + grain, image.shape)).clip(0, 255).astype(np.uint8),
        )
    return folder


def write_transformer(folder, seed=0):
    """A tiny ViT classifier with random weights. Like those on the hub, it has no pooler."""
    import torch
    import transformers

    torch.manual_seed(seed)
    sizes = {"hidden_size": 16, "intermediate_size": 16, "num_attention_heads": 2}
    config = transformers.ViTConfig(image_size=32, patch_size=8, num_hidden_layers=1, **sizes)
    transformers.ViTForImageClassification(config).save_pretrained(folder)
    preparation = {"image_processor_type": "ViTImageProcessor", "size": 32}
    (folder / "preprocessor_config.json").write_text(json.dumps(preparation))
    return f"hf:{folder}"
