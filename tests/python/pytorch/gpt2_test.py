"""distilgpt2, with no operator left in PyTorch."""

import pytest

import codegen

torch = pytest.importorskip("torch")
transformers = pytest.importorskip("transformers")
pytestmark = pytest.mark.full

NAME = "distilbert/distilgpt2"


def check_logits(model, batches, device):
    model = model.eval().to(device)
    backend = codegen.torch.Backend(strict=True)
    compiled = torch.compile(model, backend=backend, dynamic=True, fullgraph=True)
    for batch in batches:
        inputs = {name: value.to(device) for name, value in batch.items()}
        with torch.no_grad():
            expected = model(**inputs, use_cache=False).logits
            actual = compiled(**inputs, use_cache=False).logits
        print(f"{tuple(actual.shape)}: largest error {(actual - expected).abs().max():.2g}")
        torch.testing.assert_close(actual, expected, rtol=1e-5, atol=1e-4)
    print(backend.report)
    [graph] = backend.report.graphs
    assert (graph.models, graph.leftovers) == (1, ())


def test_pretrained(device):
    tokenizer = transformers.AutoTokenizer.from_pretrained(NAME)
    tokenizer.pad_token = tokenizer.eos_token
    texts = [
        ["A compiler turns programs into", "The capital of France is the city of"],
        ["Once upon a time", "One two three four five six seven eight nine ten eleven", "Why"],
    ]
    batches = [tokenizer(each, padding=True, return_tensors="pt") for each in texts]
    check_logits(transformers.AutoModelForCausalLM.from_pretrained(NAME), batches, device)


def test_random_weights(device):
    """The same architecture, for a machine that cannot download it."""
    config = transformers.GPT2Config(n_layer=6)
    batches = [{"input_ids": torch.randint(config.vocab_size, size)} for size in ((2, 9), (3, 40))]
    check_logits(transformers.GPT2LMHeadModel(config), batches, device)
