"""Classifies a photograph with a pretrained ResNet, exported to ONNX.

python examples/python/classify_photo.py cat.jpg --target opengl:stage=fragment
"""

import argparse
import tempfile
from pathlib import Path

import numpy as np
import timm
import torch
from PIL import Image

import codegen

DEFAULT_MODEL = "timm/resnet18.a1_in1k"


def load(model):
    """`model` is a name on huggingface.co, or a folder with config.json and model.safetensors."""
    source = "local-dir" if Path(model).is_dir() else "hf-hub"
    return timm.create_model(f"{source}:{model}", pretrained=True).eval()


def preprocess(net, photo):
    """The photograph as a batch of one, cropped and normalized as the network was trained."""
    transform = timm.data.create_transform(**timm.data.resolve_model_data_config(net))
    return transform(Image.open(photo).convert("RGB"))[None].numpy()


def export(net, image, path):
    # Without the exporter's own optimizer, the batch norms are left for codegen to fuse.
    example = (torch.from_numpy(image),)
    torch.onnx.export(net, example, path, input_names=["image"], optimize=False, verbose=False)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("photo")
    parser.add_argument("--model", default=DEFAULT_MODEL, help="a name or a folder")
    parser.add_argument("--target", default="llvm")
    arguments = parser.parse_args()

    net = load(arguments.model)
    image = preprocess(net, arguments.photo)
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "model.onnx"
        export(net, image, path)
        model = codegen.onnx.compile(path, target=arguments.target)

    [[logits]] = model.run({"image": image})
    weights = np.exp(logits - logits.max())
    labels = timm.data.ImageNetInfo()
    for index in np.argsort(-logits)[:5]:
        print(f"{weights[index] / weights.sum():6.1%}  {labels.index_to_description(index)}")


if __name__ == "__main__":
    main()
