"""Torch's tensors. `scripts/test-torch` installs torch and runs these."""

import subprocess
import sys

import pytest

import headrace
from headrace import InvalidDataError

torch = pytest.importorskip("torch", reason="scripts/test-torch runs the tests of torch")


def column_in(path):
    return headrace.open_table(path).to_arrow()["t"]


@pytest.mark.parametrize("shape", [(24,), (4, 6), (2, 3, 4), (2, 1, 3, 4)])
@pytest.mark.parametrize(
    ("dtype", "element"),
    [
        ("bool", "BOOLEAN"),
        ("uint8", "SMALLINT"),
        ("int64", "BIGINT"),
        ("float8_e4m3fn", "FLOAT"),
        ("float16", "FLOAT"),
        ("bfloat16", "FLOAT"),
        ("float32", "FLOAT"),
        ("float64", "DOUBLE"),
    ],
)
def test_tensors_keep_their_shape_and_values(path, write_in_each_way, shape, dtype, element):
    tensors = (torch.arange(24) * 7.3).reshape(shape).to(getattr(torch, dtype))
    write_in_each_way(tensors)
    depth = len(shape) - 1
    assert str(headrace.open_table(path).fields[0].type) == "ARRAY<" * depth + element + ">" * depth
    back = torch.from_numpy(headrace.to_numpy(column_in(path)))
    assert torch.equal(back.double(), torch.cat([tensors.double()] * 4))


@pytest.mark.parametrize(
    "change",
    [
        lambda t: t.permute(0, 3, 1, 2),
        lambda t: t[:, ::2, :1].expand(2, 2, 5, 5),
        lambda t: t.requires_grad_() * 2,
        lambda t: torch.nn.Parameter(t.bfloat16()),
        lambda t: torch.complex(t, t).conj().imag,
    ],
)
def test_views_and_gradients_change_nothing(path, write_in_each_way, change):
    tensors = change(torch.arange(120.0).reshape(2, 3, 4, 5))
    write_in_each_way(tensors)
    assert column_in(path).to_pylist() == tensors.tolist() * 4


def test_ragged_and_nested_tensors(path):
    boxes = [torch.ones(2, 4), torch.zeros(1, 4)]
    headrace.write(path, {"t": [*boxes, None, torch.tensor([])]})
    headrace.write(path, {"t": torch.nested.nested_tensor(boxes, layout=torch.jagged)})
    lists = [tensor.tolist() for tensor in boxes]
    assert column_in(path).to_pylist() == [*lists, None, [], *lists]


def test_tensors_within_dicts_and_lists(path):
    headrace.write(path, {"t": [{"boxes": [torch.eye(2)], "loss": torch.tensor(0.5)}]})
    assert column_in(path).to_pylist() == [{"boxes": [[[1, 0], [0, 1]]], "loss": 0.5}]


def test_embeddings_become_vectors(path):
    headrace.write(path, {"t": torch.ones(2, 3)}, vector_columns=["t"])
    assert str(headrace.open_table(path).fields[0].type) == "VECTOR<FLOAT, 3>"


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda t: t.to_sparse(), "to_dense"),
        (lambda t: t.to("meta"), "has no values"),
        (lambda t: t.cfloat(), "no complex numbers"),
        (lambda t: torch.quantize_per_tensor(t, 0.1, 0, torch.qint8), "dequantize"),
        (lambda t: torch.masked.masked_tensor(t, t > 0), "cannot be read"),
    ],
)
def test_what_has_no_plain_values_is_refused(path, change, message):
    tensor = change(torch.eye(2))
    with pytest.raises(InvalidDataError, match=f"column 't'.*{message}"):
        headrace.write(path, {"t": tensor})
    with pytest.raises(InvalidDataError, match=f"(?s)column 't', row 1.*{message}"):
        headrace.write(path, {"t": [torch.eye(2), tensor]})
    headrace.write(path, {"t": [torch.eye(2)]})
    with (
        headrace.open_table(path).transaction() as tx,
        pytest.raises(InvalidDataError, match="column 't'"),
    ):
        tx.write_row([tensor])
    assert len(column_in(path)) == 1


def test_torch_is_not_imported_for_those_who_do_not_use_it(path):
    script = f"""
import site, sys
for directory in {sys.path!r}:
    site.addsitedir(directory)
import headrace, numpy
headrace.write({str(path)!r}, {{"t": numpy.ones((2, 2, 2)), "u": [numpy.eye(2), None]}})
assert "torch" not in sys.modules
"""
    subprocess.run([sys.executable, "-c", script], check=True)
