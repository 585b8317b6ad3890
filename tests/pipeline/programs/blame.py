"""Wastes time in each of the places where PyTorch hides the line. The comments mark the lines to blame."""

import time

import torch
from torch import nn
from torch.utils.checkpoint import checkpoint


def tensor(*shape, dtype=torch.float):
    return torch.randn(*shape, device="cuda", dtype=dtype)


class Head(nn.Module):
    def __init__(self):
        super().__init__()
        self.parts = nn.ModuleList([nn.Linear(1024, 1024), nn.Linear(1024, 5001)])

    def forward(self, x):
        x = checkpoint(self.parts[0], x, use_reentrant=False)
        return self.parts[1](x)  # in a module


model = nn.Sequential(Head()).to("cuda", torch.bfloat16)
hidden = tensor(4096, 1024, dtype=torch.bfloat16)
a, b, c = (tensor(4096, 4096) for _ in range(3))
records = tensor(1 << 22, 8)
columns = torch.randperm(4096, device="cuda")
points, order = tensor(1 << 24), torch.randperm(1 << 24, device="cuda")
small = tensor(8)

graph = torch.cuda.CUDAGraph()
with torch.cuda.graph(graph):
    a * 2
    a + b.t()  # graphed


@torch.compile
def double_one(x):
    return x[:, 3] * 2


for step in range(400):
    if step < 8:
        model(hidden).sum().backward()
        graph.replay()
        double_one(records)  # compiled
        a.index_select(1, columns)  # picks columns
        points[order]  # gathers
        c.t().contiguous()  # copies
    for _ in range(8):
        small += 1
    if step == 379:
        time.sleep(3)  # As in a long run, the budget has recovered from any false alarm.
    a[:, :2048] * (b[:, :2048] if step < 380 else b[:2048].t())  # changes late
torch.cuda.synchronize()
