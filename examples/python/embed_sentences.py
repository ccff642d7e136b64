"""Embeds sentences with MiniLM, and ranks them by their likeness to the first.

python examples/python/embed_sentences.py "A cat sleeps." "A kitten naps." "Tax is due."
"""

import argparse
from pathlib import Path

import numpy as np
from huggingface_hub import hf_hub_download
from transformers import AutoTokenizer

import codegen

DEFAULT_MODEL = "Xenova/all-MiniLM-L6-v2"
DEFAULT_SENTENCES = [
    "How do I bake bread?",
    "The train to Lyon leaves at noon.",
    "Knead the dough, let it rise, and put it in a hot oven.",
    "Compilers translate programs.",
]


def find(model, file):
    """`model` is a name on huggingface.co, or a folder with the same files."""
    return str(Path(model) / file) if Path(model).is_dir() else hf_hub_download(model, file)


def tokenize(model, sentences):
    tokenizer = AutoTokenizer.from_pretrained(model)
    options = {"padding": True, "truncation": True, "return_token_type_ids": True}
    return dict(tokenizer(sentences, return_tensors="np", **options))


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("sentences", nargs="*", default=DEFAULT_SENTENCES)
    parser.add_argument("--model", default=DEFAULT_MODEL, help="a name or a folder")
    parser.add_argument("--target", default="llvm")
    arguments = parser.parse_args()

    # One compile serves every batch size and sequence length.
    model = codegen.onnx.compile(find(arguments.model, "onnx/model.onnx"), target=arguments.target)
    tokens = tokenize(arguments.model, arguments.sentences)
    [states] = model.run(tokens)

    # A sentence's embedding is the direction of the mean of its tokens' states.
    embeddings = (states * tokens["attention_mask"][:, :, None]).sum(axis=1)
    embeddings /= np.linalg.norm(embeddings, axis=1, keepdims=True)
    likeness = embeddings @ embeddings[0]
    for index in np.argsort(-likeness):
        print(f"{likeness[index]:6.3f}  {arguments.sentences[index]}")


if __name__ == "__main__":
    main()
