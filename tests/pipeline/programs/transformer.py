"""Trains a small transformer, and prints the seconds of each step and the last loss as JSON."""

import argparse
import json
import os
import time

import torch

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("steps", type=int)
parser.add_argument("--repeatable", action="store_true", help="use only deterministic kernels")
parser.add_argument("--profile-from", type=int, help="call cudaProfilerStart before this step")
args = parser.parse_args()

torch.manual_seed(0)
if args.repeatable:
    os.environ["CUBLAS_WORKSPACE_CONFIG"] = ":4096:8"
    torch.use_deterministic_algorithms(True)
layer = torch.nn.TransformerEncoderLayer(256, 4, 1024, batch_first=True)
model = torch.nn.Sequential(
    torch.nn.Embedding(1000, 256), torch.nn.TransformerEncoder(layer, 4), torch.nn.Linear(256, 1000)
).cuda()
optimizer = torch.optim.AdamW(model.parameters())
tokens = torch.randint(1000, (8, 129)).cuda()

seconds = []
for step in range(args.steps):
    if step == args.profile_from:
        torch.cuda.profiler.start()
    start = time.perf_counter()
    optimizer.zero_grad()
    logits = model(tokens[:, :-1])
    loss = torch.nn.functional.cross_entropy(logits.flatten(0, 1), tokens[:, 1:].flatten())
    loss.backward()
    optimizer.step()
    torch.cuda.synchronize()
    seconds.append(time.perf_counter() - start)
print(json.dumps({"seconds": seconds, "loss": loss.item()}), flush=True)
