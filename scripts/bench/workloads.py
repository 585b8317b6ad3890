"""Training loops for scripts/bench/training. Prints the seconds of each step as JSON."""

import argparse
import json
import tempfile
import time
from collections.abc import Callable
from typing import Any

import torch
from torch import nn
from torch.nn.functional import cross_entropy

Workload = tuple[nn.Module, Callable[[], Any]]  # The model, and what computes its loss.


def llama() -> Workload:
    from transformers import LlamaConfig, LlamaForCausalLM

    sizes = {
        "hidden_size": 1024,
        "intermediate_size": 2816,
        "num_hidden_layers": 6,
        "num_attention_heads": 16,
    }
    with torch.device("cuda"):
        model = LlamaForCausalLM(LlamaConfig(vocab_size=32001, **sizes)).bfloat16()
    tokens = torch.randint(32001, (4, 1024), device="cuda")
    return model, lambda: model(input_ids=tokens, labels=tokens).loss


def classifier(name: str) -> Workload:
    from torchvision.models import get_model

    model = get_model(name).cuda()
    images = torch.randn(128, 3, 224, 224, device="cuda")
    labels = torch.randint(1000, (128,), device="cuda")

    def loss() -> Any:
        with torch.autocast("cuda", torch.bfloat16):
            return cross_entropy(model(images), labels)

    return model, loss


def resnet() -> Workload:
    return classifier("resnet50")


def efficientnet() -> Workload:
    return classifier("efficientnet_b0")


def graph() -> Workload:
    from torch_geometric.nn import GCN

    nodes = 200_000
    model = GCN(128, 128, num_layers=3, out_channels=47).cuda()
    features = torch.randn(nodes, 128, device="cuda")
    edges = torch.randint(nodes, (2, 10 * nodes), device="cuda")
    labels = torch.randint(47, (nodes,), device="cuda")
    return model, lambda: cross_entropy(model(features, edges), labels)


def transformer(wrap: Callable[[nn.Module], Any]) -> Workload:
    """So small that the host's work on each launch sets the pace."""
    layer = nn.TransformerEncoderLayer(256, 4, 1024, batch_first=True)
    model = nn.Sequential(
        nn.Embedding(1000, 256), nn.TransformerEncoder(layer, 4), nn.Linear(256, 1000)
    ).cuda()
    tokens = torch.randint(1000, (8, 129), device="cuda")
    inputs, targets = tokens[:, :-1].contiguous(), tokens[:, 1:].flatten()
    wrapped = wrap(model)
    return model, lambda: cross_entropy(wrapped(inputs).flatten(0, 1), targets)


def ddp() -> Workload:
    torch.distributed.init_process_group("nccl", f"file://{tempfile.mkdtemp()}/store", world_size=1, rank=0)
    return transformer(nn.parallel.DistributedDataParallel)


def compiled() -> Workload:
    return transformer(lambda model: torch.compile(model, mode="reduce-overhead"))


def main() -> None:
    workloads = {each.__name__: each for each in (llama, resnet, efficientnet, graph, ddp, compiled)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("workload", choices=workloads)
    parser.add_argument("steps", type=int, nargs="?", help="else each line of input gives some, or 0 to end")
    arguments = parser.parse_args()
    torch.manual_seed(0)
    model, loss = workloads[arguments.workload]()
    optimizer = torch.optim.AdamW(model.parameters())
    torch.cuda.synchronize()

    def step() -> float:
        start = time.perf_counter()
        optimizer.zero_grad()
        loss().backward()
        optimizer.step()
        torch.cuda.synchronize()
        return time.perf_counter() - start

    print("ready", flush=True)
    for steps in [arguments.steps] if arguments.steps else iter(lambda: int(input()), 0):
        print("seconds", json.dumps([step() for _ in range(steps)]), flush=True)


if __name__ == "__main__":
    main()
