"""Sharing memory with other libraries."""

import array
import gc
import weakref

import ml_dtypes
import numpy as np
import pytest

import codegen

TYPES = {
    "bool": np.bool_,
    **{f"i{bits}": f"int{bits}" for bits in (8, 16, 32, 64)},
    **{f"u{bits}": f"uint{bits}" for bits in (8, 16, 32, 64)},
    **{f"f{bits}": f"float{bits}" for bits in (16, 32, 64)},
    "bf16": ml_dtypes.bfloat16,
}
BASE = np.arange(24, dtype=np.float32).reshape(4, 6)


class Producer:
    """An array of some other library, which speaks only DLPack."""

    def __init__(self, data, device=(1, 0)):
        self.data, self.device = data, device

    def __dlpack__(self, **options):
        return self.data.__dlpack__(**options)

    def __dlpack_device__(self):
        return self.device


class OldProducer(Producer):
    def __dlpack__(self, stream=None):
        return self.data.__dlpack__()


@pytest.mark.parametrize("type", TYPES)
def test_every_type_is_shared_both_ways(type):
    x = BASE.astype(TYPES[type])
    tensor = codegen.from_dlpack(x)
    again = codegen.from_dlpack(Producer(tensor))
    assert tensor.type == again.type == type
    assert again.numpy().dtype == x.dtype
    assert again.numpy().ctypes.data == x.ctypes.data
    assert again.numpy().flags.writeable


@pytest.mark.parametrize("wrap", [np.asarray, Producer, OldProducer])
@pytest.mark.parametrize(
    "view", [BASE, BASE.T, BASE[::-1, 1::2], BASE[1:3, 2:], BASE[:0], BASE[2, 3, ...]]
)
def test_views_keep_their_form(wrap, view):
    tensor = codegen.from_dlpack(wrap(view))
    for back in (tensor.numpy(), np.from_dlpack(tensor), np.asarray(tensor)):
        np.testing.assert_array_equal(back, view, strict=True)
        assert view.size == 0 or np.shares_memory(back, BASE)


def test_kernels_read_arrays_of_every_kind(target):
    text = "func f(x: f32[n], out y: f32[n]) { parallel i in 0..n { y[i] = x[i] + 1.0 } }"
    add_one = codegen.build(codegen.parse(text), target)["f"]
    values = np.arange(6, dtype=np.float32)
    packed = np.zeros(6, [("pad", "u1"), ("value", "f4")])
    packed["value"] = values
    misaligned = np.frombuffer(b"\0" + values.tobytes(), np.float32, offset=1)
    for x in (values[::2], values[1:5], values[::-1], values.astype(">f4"), packed["value"]):
        np.testing.assert_array_equal(add_one(x).numpy(), x + 1)
    for x in (misaligned, Producer(values), values.__dlpack__(), array.array("f", values)):
        np.testing.assert_array_equal(add_one(x).numpy(), values + 1)


def test_memory_lives_as_long_as_any_view():
    x = BASE.copy()
    alive = weakref.ref(x)
    view = np.from_dlpack(codegen.from_dlpack(x))
    unused_capsule = codegen.from_dlpack(x).__dlpack__()
    del x
    gc.collect()
    np.testing.assert_array_equal(view, BASE)
    assert alive() is not None
    del view, unused_capsule
    gc.collect()
    assert alive() is None


@pytest.mark.parametrize("wrap", [np.asarray, Producer])
def test_read_only_stays_read_only(wrap):
    tensor = codegen.from_dlpack(wrap(np.broadcast_to(BASE, BASE.shape)))
    assert not tensor.numpy().flags.writeable
    assert not np.from_dlpack(tensor).flags.writeable
    with pytest.raises(codegen.Error, match="read-only"):
        tensor.copy_from(BASE)
    with pytest.raises(BufferError, match="read-only"):
        tensor.__dlpack__()


def test_device_tensors_reach_the_host_by_copy(target):
    tensor = codegen.Tensor.zeros("f32", BASE.shape, target)
    assert not tensor.numpy().any()
    tensor.copy_from(BASE)
    copy = np.from_dlpack(tensor, device="cpu", copy=True)
    tensor.copy_from(-BASE)
    np.testing.assert_array_equal(copy, BASE)
    np.testing.assert_array_equal(tensor.to().to(target).numpy(), -BASE)
    if not tensor.device.is_host:
        with pytest.raises(BufferError, match="without a copy"):
            tensor.__dlpack__(dl_device=(1, 0), copy=False)


@pytest.mark.parametrize(
    ("producer", "message"),
    [
        (Producer(BASE, (8, 0)), "DLPack type 8"),
        (Producer(BASE, "cpu"), "no pair of integers"),
        (Producer(None), "cannot be shared: 'NoneType' object has no attribute"),
        (object(), "must be an array"),
    ],
)
def test_broken_producers_are_errors(producer, message):
    with pytest.raises(codegen.Error, match=message):
        codegen.from_dlpack(producer)


def test_a_capsule_is_consumed_once():
    capsule = BASE.__dlpack__()
    codegen.from_dlpack(capsule)
    with pytest.raises(codegen.Error, match="must be an array"):
        codegen.from_dlpack(capsule)
