"""A trained network rebuilt for decoding in int8, as sessions of ONNX Runtime. It takes one input at a time.

So no answer can depend on its batch. In shapes, T and S are lengths, D is the width and H the number of heads.
"""

import os
from collections.abc import Collection, Sequence
from typing import Any, NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray

from mtloop.systems.model import graphs
from mtloop.systems.model.network import Block, EncoderDecoder, Stack, sinusoids

Floats = NDArray[np.float32]
Integers = NDArray[np.intp]

HIDDEN = 2**30  # in place of a key's position: the query may not see it


class Columns(NamedTuple):
    """The tokens that are scored for one request."""

    tokens: Integers  # those of the shortlist, then the request's own
    of_token: Integers  # for each token of the vocabulary its column, or -1
    given: dict[str, Floats]  # to the output layer


class Int8Engine:
    """It shares only tables with `network`, which may then be let go."""

    @torch.no_grad()
    def __init__(self, network: EncoderDecoder, shortlist: Sequence[int] | None = None) -> None:
        self.shape = shape = network.shape
        self.head_width = graphs.padded_head_width(shape)
        self._tables = [table.data.numpy() for table in network.embeddings.parameters()]
        self._sinusoids = np.empty((0, shape.width), np.float32)
        crossing = [block.cross_attentions() for block in network.decoder.blocks if isinstance(block, Block)]
        readers = list(zip(*crossing, strict=True))
        encoders = [one for one in network.encoders if isinstance(one, Stack)]
        self._encoders = [
            _session(graphs.encoder_graph(one, readers[index :: len(encoders)])) for index, one in enumerate(encoders)
        ]
        self._encoder_biases = [_by_distance(one) for one in encoders]
        self.decoder = _session(graphs.decoder_graph(network.decoder))
        by_distance = _by_distance(network.decoder)
        behind = by_distance[:, by_distance.shape[1] // 2 :: -1]
        self._decoder_bias = np.concatenate([np.full((shape.heads, 1), -np.inf, np.float32), behind], axis=1)

        self._has_shortlist = shortlist is not None
        self._listed = np.unique(np.arange(shape.vocabulary) if shortlist is None else shortlist).astype(np.intp)
        self._column = np.full(shape.vocabulary, -1, np.intp)
        self._column[self._listed] = np.arange(len(self._listed))
        bias = network.output_bias
        self._output_bias = np.zeros(shape.vocabulary, np.float32) if bias is None else bias.data.numpy()
        self._output_scale = np.float32(shape.width**-0.5 if shape.scale_output else 1)
        # What all rows share changes no probability, and would use up the few bits.
        self._centre = self._tables[-1][self._listed].mean(axis=0)
        weight = torch.from_numpy(self._output_rows(self._listed))
        self._output = _session(
            graphs.output_graph(weight, None if bias is None else bias[self._listed], self._has_shortlist)
        )

    def memorize(self, source: int, tokens: Sequence[int]) -> Floats:
        """Runs the encoder. The keys and values that the decoder's blocks read: [2 * blocks, 1, H, S, head width]."""
        turn, encoder = divmod(source, len(self._encoders))
        positions, by_distance = np.arange(len(tokens)), self._encoder_biases[encoder]
        given = {
            "embedded": self._embedded(source, tokens, positions),
            "bias": by_distance.take(positions - positions[:, None] + by_distance.shape[1] // 2, 1, mode="clip")[None],
        }
        [memory] = self._encoders[encoder].run([f"memory{turn}"], given)
        return np.ascontiguousarray(
            memory.reshape(1, len(tokens), -1, self.shape.heads, self.head_width).transpose(2, 0, 3, 1, 4)
        )

    def decoder_inputs(self, tokens: Sequence[int], positions: Integers, seen: Integers) -> tuple[Floats, Floats]:
        """`seen` [T, S] has the position of each key, or HIDDEN."""
        bias = self._decoder_bias.take(positions[:, None] + 1 - seen, 1, mode="clip")
        return self._embedded(-2, tokens, positions), bias[None]

    def columns(self, wanted: Collection[int]) -> Columns:
        """With a shortlist, all probability goes to its tokens and to those in `wanted`."""
        if not self._has_shortlist:
            return Columns(self._listed, self._column, {})
        asked = np.array(sorted(token for token in wanted if token < self.shape.vocabulary), np.intp)
        extras, of_token = asked[self._column[asked] < 0], self._column.copy()
        of_token[extras] = len(self._listed) + np.arange(len(extras))
        weights = np.ascontiguousarray(self._output_rows(extras).T)
        given = {"extra_weights": weights, "extra_bias": self._output_bias[extras]}
        return Columns(np.concatenate([self._listed, extras]), of_token, given)

    def log_probabilities(self, states: Floats, columns: Columns) -> Floats:
        """[T, D] to [T, columns]."""
        scores: Floats = self._output.run(["scores"], {"states": states, **columns.given})[0]
        return scores

    def _output_rows(self, tokens: Integers) -> Floats:
        rows: Floats = self._tables[-1][tokens]
        rows -= self._centre
        rows *= self._output_scale
        return rows

    def _embedded(self, table: int, tokens: Sequence[int], positions: Integers) -> Floats:
        """[1, T, D]"""
        states: Floats = self._tables[table % len(self._tables)].take(tokens, 0)
        if self.shape.scale_embeddings:
            states *= self.shape.width**0.5
        if self.shape.positions != "relative":
            while (known := len(self._sinusoids)) <= positions.max():  # in fixed portions, for equal rounding
                more = sinusoids(torch.arange(known, known + 256, device="cpu"), self.shape).numpy()
                self._sinusoids = np.concatenate([self._sinusoids[:known], more])
            states += self._sinusoids[positions]
        return states[None]


def _by_distance(stack: Stack) -> Floats:
    """The attention's bias [H, 2 * reach + 1], from keys far behind to keys far ahead."""
    if stack.relative is None:
        return np.zeros((stack.shape.heads, 1), np.float32)
    distances = torch.arange(-stack.relative.range, stack.relative.range + 1, device="cpu")
    bias: Floats = stack.relative(distances.new_zeros(1), distances)[0, :, 0].contiguous().numpy()
    return bias


def _session(graph: graphs.Graph) -> Any:
    # Its builds report to their maker unless this is set before they are imported.
    os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = torch.get_num_threads()
    # Or the idle threads of one session would take the cores from the next.
    options.add_session_config_entry("session.force_spinning_stop", "1")
    # The graphs are fused by hand, and no rewrite may mix the rows' scales.
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    options.enable_mem_pattern = False  # it would keep a plan for each length
    options.log_severity_level = 3
    session = onnxruntime.InferenceSession(graph.model.SerializeToString(), options, ["CPUExecutionProvider"])
    session._model_bytes = None  # a second copy of the weights, kept only to change providers
    return session
