"""The shape of a network, as a model folder stores it."""

from typing import Literal

from pydantic import BaseModel, ConfigDict, Field


class Architecture(BaseModel):
    """The defaults are Transformer-base (Vaswani et al. 2017, section 3)."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    vocabulary: int = Field(gt=0)
    source_only: int = Field(0, ge=0)  # further tokens, which only an encoder reads; needs untied embeddings
    width: int = Field(512, gt=0)
    feed_forward: int = Field(2048, gt=0)
    decoder_feed_forward: int | None = Field(None, gt=0)  # if it is not the encoder's
    heads: int = Field(8, gt=0)
    head_width: int = Field(64, gt=0)
    encoder_layers: int = Field(6, gt=0)
    decoder_layers: int = Field(6, gt=0)
    max_tokens: int = Field(512, gt=0)  # of one input

    positions: Literal["sinusoidal", "fairseq", "relative"] = "sinusoidal"
    position_buckets: int = 32
    position_range: int = 128
    norm: Literal["layer", "rms"] = "layer"
    norm_first: bool = False
    norm_epsilon: float = 1e-5
    activation: Literal["relu", "gelu", "swish"] = "relu"
    bias: bool = True
    output_bias: bool = False
    # T5 folds the first two scales into its weights, and scales the output layer's input instead.
    scale_attention: bool = True
    scale_embeddings: bool = True
    scale_output: bool = False

    sources: Literal[1, 2] = 1
    shared_encoder: bool = True
    tied_embeddings: bool = True
