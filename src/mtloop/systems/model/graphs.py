"""A trained network as ONNX graphs with 8-bit weights: an encoder, one pass of the decoder, and the output layer.

They take one input at a time. In shapes, T and S are lengths, D is the width, H the number of heads, E the number of
a request's own tokens and C the capacity of the decoder's cache.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from onnx import ModelProto, helper
from torch import Tensor, nn
from torch.nn import functional

from mtloop.harness.core.errors import InputError
from mtloop.systems.model.network import Architecture, Attention, Block, Stack, Sublayer

_CONTRIB = "com.microsoft"
# Inputs take 7 bits, because without VNNI the sum of two products of 8 bits overflows. So products agree on any CPU.
_INPUT_LEVELS = 127
_HEAD_MULTIPLE = 8  # GroupQueryAttention takes no other widths
_MOST_BYTES = 2**31 - 2**20  # of a protocol buffer


class Graph:
    """An ONNX graph in the making. Values are known by their names."""

    def __init__(self) -> None:
        self.model = ModelProto(
            ir_version=8, opset_import=[helper.make_opsetid("", 17), helper.make_opsetid(_CONTRIB, 1)]
        )
        self.model.graph.name = "mtloop"
        self._bytes = 0

    def input(self, name: str, kind: type = np.float32) -> str:
        self.model.graph.input.append(helper.make_tensor_value_info(name, _element(kind), None))
        return name

    def output(self, name: str) -> str:
        self.model.graph.output.append(helper.make_tensor_value_info(name, _element(np.float32), None))
        return name

    def constant(self, value: Any) -> str:
        array = value.detach().numpy() if isinstance(value, Tensor) else np.asarray(value)
        self._bytes += array.nbytes
        if self._bytes > _MOST_BYTES:
            raise InputError("--precision int8 takes an encoder or a decoder of up to 2 billion weights: use bf16.")
        stored = self.model.graph.initializer
        name = f"constant{len(stored)}"
        stored.add(name=name, data_type=_element(array.dtype), dims=array.shape, raw_data=array.tobytes())
        return name

    def add(self, operator: str, *inputs: str, outputs: Sequence[str] = (), **attributes: Any) -> str:
        """Returns the first output."""
        outputs = outputs or [self.fresh()]
        self.model.graph.node.append(helper.make_node(operator, inputs, outputs, **attributes))
        return outputs[0]

    def fresh(self, number: int = 0) -> str:
        """A name for an output of the next operator."""
        return f"value{len(self.model.graph.node)}.{number}"

    def product(
        self, rows: str, weight: Tensor, bias: Tensor | None, norm: nn.Module | None = None, relu: bool = False
    ) -> str:
        """`norm(rows) @ weight.T + bias`, or with `relu` in the place of the norm.

        Each row has a scale of its own, so its result depends on no other row. T5's columns differ a hundredfold in
        size, and moving that to the input evens out both (Xiao et al. 2023, SmoothQuant).
        """
        sizes = functional.normalize(weight, dim=1).norm(dim=0).clamp(min=1e-12)
        even = weight / sizes
        steps = (even.abs().amax(dim=1) / 127).clamp(min=1e-30)
        quantized = even.div_(steps[:, None]).round_().to(torch.int8).T.contiguous()
        rows = self.normed(rows, norm, sizes) if norm else self.add("Mul", rows, self.constant(sizes))
        if relu:  # rounding to unsigned numbers drops the negative ones
            levels, zero = _INPUT_LEVELS, 0
            largest = self.add("Max", self.add("ReduceMax", rows, axes=[-1]), self.constant(np.float32(1e-30)))
        else:
            levels, zero = _INPUT_LEVELS // 2, _INPUT_LEVELS // 2 + 1
            largest = self.add("ReduceMax", self.add("Abs", rows), axes=[-1])
        offset = self.constant(np.uint8(zero))
        rounded = self.add(
            "QuantizeLinear", self.add("Div", rows, largest), self.constant(np.float32(1 / levels)), offset
        )
        scales = largest, self.constant(steps / levels)
        # The operator would add a bias before it applies the rows' scales.
        scaled = self.add("MatMulIntegerToFloat", rounded, self.constant(quantized), *scales, offset, domain=_CONTRIB)
        return scaled if bias is None else self.add("Add", scaled, self.constant(bias))

    def normed(self, rows: str, norm: nn.Module, gain: Tensor | float = 1.0) -> str:
        assert isinstance(norm, nn.RMSNorm | nn.LayerNorm)
        operator = "SimplifiedLayerNormalization" if isinstance(norm, nn.RMSNorm) else "LayerNormalization"
        weights = [self.constant(parameter * gain) for parameter in norm.parameters()]
        return self.add(operator, rows, *weights, axis=-1, epsilon=norm.eps)


def encoder_graph(stack: Stack, readers: Sequence[Sequence[Attention]]) -> Graph:
    """From `embedded` [1, S, D] and `bias` [1, H, S, S] to `memoryN` [1, S, blocks * 2 * H * head width].

    `readers` has, for each source that this encoder reads, the decoder's attentions to it.
    """
    graph, shape = Graph(), stack.shape
    states, bias = graph.input("embedded"), graph.input("bias")
    for block in _blocks(stack):
        parts = [graph.fresh(part + 1) + "qkv" for part in range(3)]
        graph.add("Split", _projected(graph, states, block.own, shape, to_self=True), outputs=parts, axis=-1)
        read = graph.add("MultiHeadAttention", *parts, "", "", bias, **_heads(block.own))
        states = _fed_forward(graph, _attended(graph, states, read, block.own, shape), block, shape)
    states = graph.normed(states, stack.final_norm) if shape.norm_first else states
    for source, attentions in enumerate(readers):
        linears = [linear for attention in attentions for linear in (attention.key, attention.value)]
        graph.add(
            "Identity", graph.product(states, *_side_by_side(linears, shape)), outputs=[graph.output(f"memory{source}")]
        )
    return graph


def decoder_graph(stack: Stack) -> Graph:
    """From `embedded` [1, T, D] to `states` [1, T, D], with `bias` [1, H, T, S] over the cache and the new tokens.

    `total` is S and `last` is S - 1. Each block's `pastN` [1, H, C, head width] are its keys and its values. They must
    share their memory with `presentN`, so that the new ones are written in place. `memoryN.M` are those of source N.
    """
    graph, shape = Graph(), stack.shape
    states, bias = graph.input("embedded"), graph.input("bias")
    lengths = graph.input("last", np.int32), graph.input("total", np.int32)
    for layer, block in enumerate(_blocks(stack)):
        both = 2 * layer, 2 * layer + 1
        made = _projected(graph, states, block.own, shape, to_self=True)
        read = graph.add(
            "GroupQueryAttention",
            *(made, "", "", *(graph.input(f"past{one}") for one in both), *lengths, "", "", "", bias),
            outputs=[graph.fresh(), *(graph.output(f"present{one}") for one in both)],
            kv_num_heads=shape.heads,
            **_heads(block.own),
        )
        states = _attended(graph, states, read, block.own, shape)
        for source, attention in enumerate(block.cross_attentions()):
            queries = _projected(graph, states, attention, shape, to_self=False)
            memory = [graph.input(f"memory{source}.{one}") for one in both]
            read = graph.add("MultiHeadAttention", queries, *memory, **_heads(attention))
            states = _attended(graph, states, read, attention, shape)
        states = _fed_forward(graph, states, block, shape)
    states = graph.normed(states, stack.final_norm) if shape.norm_first else states
    graph.add("Identity", states, outputs=[graph.output("states")])
    return graph


def output_graph(weight: Tensor, bias: Tensor | None, extras: bool) -> Graph:
    """From `states` [T, D] to `scores`: a column for each row of `weight`, then one for each of a request's own."""
    graph = Graph()
    states = graph.input("states")
    logits = graph.product(states, weight, bias)
    if extras:  # [D, E] and [E]
        own = graph.add("Gemm", states, graph.input("extra_weights"), graph.input("extra_bias"))
        logits = graph.add("Concat", logits, own, axis=-1)
    graph.add("LogSoftmax", logits, outputs=[graph.output("scores")], axis=-1)
    return graph


def padded_head_width(shape: Architecture) -> int:
    return shape.head_width + -shape.head_width % _HEAD_MULTIPLE


def _projected(graph: Graph, states: str, its: Attention, shape: Architecture, to_self: bool) -> str:
    linears = [its.query, its.key, its.value] if to_self else [its.query]
    return graph.product(states, *_side_by_side(linears, shape), its.norm if its.norm_first else None)


def _attended(graph: Graph, states: str, read: str, its: Attention, shape: Architecture) -> str:
    return _left(graph, states, graph.product(read, _padded(its.output.weight.T, shape).T, its.output.bias), its)


def _fed_forward(graph: Graph, states: str, block: Block, shape: Architecture) -> str:
    its = block.feed_forward
    inner = graph.product(states, its.widen.weight, its.widen.bias, its.norm if its.norm_first else None)
    if shape.activation == "gelu":
        inner = graph.add("Gelu", inner, domain=_CONTRIB)
    elif shape.activation == "swish":
        inner = graph.add("Mul", inner, graph.add("Sigmoid", inner))
    change = graph.product(inner, its.narrow.weight, its.narrow.bias, relu=shape.activation == "relu")
    return _left(graph, states, change, its)


def _left(graph: Graph, states: str, change: str, its: Sublayer) -> str:
    states = graph.add("Add", states, change)
    return states if its.norm_first else graph.normed(states, its.norm)


def _side_by_side(linears: Sequence[nn.Linear], shape: Architecture) -> tuple[Tensor, Tensor | None]:
    bias = None if linears[0].bias is None else torch.cat([_padded(one.bias[:, None], shape)[:, 0] for one in linears])
    return torch.cat([_padded(one.weight, shape) for one in linears]), bias


def _padded(weight: Tensor, shape: Architecture) -> Tensor:
    """With rows of zeros after those of each head."""
    lacking = padded_head_width(shape) - shape.head_width
    return (
        functional.pad(weight.unflatten(0, (shape.heads, -1)), (0, 0, 0, lacking)).flatten(0, 1) if lacking else weight
    )


def _heads(its: Attention) -> dict[str, Any]:
    return {"num_heads": its.heads, "scale": its.scale, "domain": _CONTRIB}


def _blocks(stack: Stack) -> list[Block]:
    return [block for block in stack.blocks if isinstance(block, Block)]


def _element(kind: Any) -> int:
    return helper.np_dtype_to_tensor_dtype(np.dtype(kind))
