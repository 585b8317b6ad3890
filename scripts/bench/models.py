"""Training steps of public models with random weights, for scripts/bench/advice.

It builds the model, says "ready", and waits for a line of input. That names a change to follow, or is empty.
It then prints the seconds of a step as JSON: as it is, and changed.
"""

import json
import statistics
import sys
import time
from collections.abc import Callable
from functools import partial
from typing import Any

import torch
from torch import nn

Model = tuple[nn.Module, dict[str, Any]]  # With its inputs.


def vision(name: str, *shape: int) -> Model:
    from torchvision.models import get_model

    options = {"weights_backbone": None} if "deeplab" in name else {}
    return get_model(name, **options), {"x": torch.randn(shape)}


def timm(name: str, *shape: int) -> Model:
    from timm import create_model

    return create_model(name), {"x": torch.randn(shape)}


def transformer(name: str, head: str, batch: int, length: int, **settings: Any) -> Model:
    import transformers

    config = transformers.AutoConfig.for_model(name, **settings)
    model = getattr(transformers, f"AutoModelFor{head}").from_config(config)
    tokens = torch.randint(4, min(config.vocab_size, 1000), (batch, length))
    if head == "CTC":
        return model, {"input_values": torch.randn(batch, 160_000), "labels": tokens}
    if head == "SpeechSeq2Seq":
        return model, {"input_features": torch.randn(batch, 80, 3000), "labels": tokens}
    return model, {"input_ids": tokens, "labels": tokens}


MODELS: dict[str, Callable[[], Model]] = {
    "densenet121": partial(vision, "densenet121", 128, 3, 224, 224),
    "mobilenet_v3_large": partial(vision, "mobilenet_v3_large", 256, 3, 224, 224),
    "regnet_y_3_2gf": partial(vision, "regnet_y_3_2gf", 128, 3, 224, 224),
    "convnext_tiny": partial(vision, "convnext_tiny", 128, 3, 224, 224),
    "vit_b_16": partial(vision, "vit_b_16", 128, 3, 224, 224),
    "swin_t": partial(vision, "swin_t", 128, 3, 224, 224),
    "deeplabv3_resnet50": partial(vision, "deeplabv3_resnet50", 16, 3, 512, 512),
    "r3d_18": partial(vision, "r3d_18", 32, 3, 16, 112, 112),
    "resnetv2_50d_gn": partial(timm, "resnetv2_50d_gn", 128, 3, 224, 224),
    "mixer_b16_224": partial(timm, "mixer_b16_224", 128, 3, 224, 224),
    "gpt2": partial(transformer, "gpt2", "CausalLM", 8, 1024),
    "bert": partial(transformer, "bert", "MaskedLM", 32, 512),
    "bart": partial(transformer, "bart", "Seq2SeqLM", 16, 512, encoder_layerdrop=0.0),
    "whisper": partial(transformer, "whisper", "SpeechSeq2Seq", 32, 256),
    "wav2vec2": partial(transformer, "wav2vec2", "CTC", 16, 100, layerdrop=0.0, mask_time_prob=0.0),
}


def seconds_of_step(model: nn.Module, inputs: dict[str, Any]) -> float:
    optimizer = torch.optim.AdamW(model.parameters(), lr=1e-5)
    seconds = []
    for _ in range(20):
        start = time.perf_counter()
        optimizer.zero_grad()
        with torch.autocast("cuda", torch.bfloat16):
            output = model(inputs["x"]) if "x" in inputs else model(**inputs).loss
        (output["out"] if isinstance(output, dict) else output).float().square().mean().backward()
        optimizer.step()
        torch.cuda.synchronize()
        seconds.append(time.perf_counter() - start)
    return statistics.median(seconds[8:])


def follow(advice: str, model: Any, inputs: dict[str, Any]) -> None:
    if advice.isdigit():
        model.resize_token_embeddings(int(advice), mean_resizing=False)
        return
    layout = getattr(torch, advice)
    model.to(memory_format=layout)
    inputs["x"] = inputs["x"].to(memory_format=layout)


def main() -> None:
    torch.manual_seed(0)
    model, inputs = MODELS[sys.argv[1]]()
    torch.optim.AdamW(model.parameters())  # Its first use imports much.
    print("ready", flush=True)
    advice = sys.stdin.readline().strip()
    model, inputs = model.cuda().train(), {name: each.cuda() for name, each in inputs.items()}
    seconds = [seconds_of_step(model, inputs)]
    if advice:
        follow(advice, model, inputs)
        seconds.append(seconds_of_step(model, inputs))
    print(json.dumps({"seconds": seconds, "ended": time.time()}), flush=True)


if __name__ == "__main__":
    main()
