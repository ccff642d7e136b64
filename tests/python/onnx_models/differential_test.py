"""Seeded random models against onnxruntime and onnx.reference.

Each has faults of its own. Where they differ, the result must equal one of them.
"""

import contextlib
import os

import numpy as np
import onnx
import pytest
import random_layers  # noqa: F401
from random_models import Chain, Inapplicable, matches
from random_nodes import GENERATORS

import codegen

_IS_FULL = "CODEGEN_TEST_FULL" in os.environ


def single_node(generator, seed):
    rng = np.random.default_rng([seed, *generator.__name__.encode()])
    while True:
        chain = Chain(rng)
        with contextlib.suppress(Inapplicable):
            generator(chain, chain.first())
            return chain


def short_chain(seed):
    rng = np.random.default_rng(seed)
    while True:
        chain = Chain(rng)
        x, length = chain.first(), chain.int(2, 6)
        for _ in range(40):
            with contextlib.suppress(Inapplicable):
                x = chain.pick(*GENERATORS)(chain, x)
                if len(chain.nodes) == length or not chain.oracles_agree or x.array.size > 4000:
                    return chain


def check(chain, target, **options):
    model, feeds = chain.model()
    described = f"{options}\n{onnx.printer.to_text(model)}\n{feeds}"
    try:
        actual = codegen.onnx.compile(model, target, **options).run(feeds)
    except codegen.UnsupportedError as error:
        # Only what a device may really lack.
        assert error.capability in ("f64", "i64"), described
        return
    agrees = any(matches(actual, expected, chain.tolerance) for expected in chain.expected)
    assert agrees, f"{described}\ngave {actual}\nexpected {chain.expected}"


@pytest.mark.parametrize("generator", GENERATORS, ids=lambda generator: generator.__name__)
def test_single_nodes(generator, host_target):
    for seed in range(60 if _IS_FULL else 4):
        check(single_node(generator, seed), host_target, fold_constants=seed % 4 != 3)


@pytest.mark.parametrize("seed", range(150 if _IS_FULL else 4))
def test_chains(seed, target):
    check(short_chain(seed), target)


@pytest.mark.parametrize("seed", range(1000, 1150 if _IS_FULL else 1008))
@pytest.mark.parametrize(("fuse", "fold"), [(False, False), (False, True), (True, False)])
def test_chains_without_optimizations(seed, fuse, fold, host_target):
    check(short_chain(seed), host_target, fuse=fuse, fold_constants=fold)
