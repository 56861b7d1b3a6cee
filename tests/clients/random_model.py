"""Writes a two-layer llama model with random half-float weights, so that llama.cpp can run without a download."""

import sys

import gguf
import numpy

WIDTH, HIDDEN, LAYERS, HEADS = 256, 512, 2, 4
TOKENS = [b"<unk>", b"<s>", b"</s>"] + [b"<0x%02X>" % byte for byte in range(256)]


def shapes() -> dict[str, tuple[int, ...]]:
    result = {"token_embd": (len(TOKENS), WIDTH), "output_norm": (WIDTH,), "output": (len(TOKENS), WIDTH)}
    layer = {"attn_norm": (WIDTH,), "ffn_norm": (WIDTH,), "ffn_gate": (HIDDEN, WIDTH), "ffn_up": (HIDDEN, WIDTH),
             "ffn_down": (WIDTH, HIDDEN), **{f"attn_{name}": (WIDTH, WIDTH) for name in ("q", "k", "v", "output")}}
    return result | {f"blk.{index}.{name}": shape for index in range(LAYERS) for name, shape in layer.items()}


def main() -> None:
    writer = gguf.GGUFWriter(sys.argv[1], "llama")
    writer.add_context_length(256)
    writer.add_embedding_length(WIDTH)
    writer.add_feed_forward_length(HIDDEN)
    writer.add_block_count(LAYERS)
    writer.add_head_count(HEADS)
    writer.add_head_count_kv(HEADS)
    writer.add_layer_norm_rms_eps(1e-5)
    writer.add_tokenizer_model("llama")
    writer.add_token_list(TOKENS)
    writer.add_token_scores([0.0] * len(TOKENS))
    writer.add_token_types([gguf.TokenType.UNKNOWN] + [gguf.TokenType.CONTROL] * 2 + [gguf.TokenType.BYTE] * 256)
    generator = numpy.random.default_rng(1)
    for name, shape in shapes().items():
        weights = numpy.ones(shape, "f4") if len(shape) == 1 else generator.normal(0, 0.05, shape).astype("f2")
        writer.add_tensor(f"{name}.weight", weights)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()


if __name__ == "__main__":
    main()
