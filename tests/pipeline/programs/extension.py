"""Builds extension.cu as a PyTorch extension in the given folder, and calls it among PyTorch's operators."""

import os
import sys
from pathlib import Path

import torch
from torch.utils.cpp_extension import load

BINDING = """
#include <ATen/core/Tensor.h>
#include <torch/library.h>

void launch_pick_rows(float* out, const float* table, const int64_t* rows, int count, int width);

TORCH_LIBRARY(picking, library) {
  library.def("pick_rows", [](at::Tensor out, at::Tensor table, at::Tensor rows) {
    launch_pick_rows(out.data_ptr<float>(), table.data_ptr<float>(), rows.data_ptr<int64_t>(),
                     rows.size(0), table.size(1));
  });
}
"""

os.environ["TORCH_CUDA_ARCH_LIST"] = "{}.{}+PTX".format(*torch.cuda.get_device_capability())
folder = Path(sys.argv[1])
binding = folder / "binding.cpp"
binding.write_text(BINDING)
sources = [str(binding), str(Path(__file__).with_suffix(".cu").resolve())]
load("picking", sources, extra_cuda_cflags=["-lineinfo"], build_directory=str(folder), is_python_module=False)

table = torch.randn(1024, 16, device="cuda") @ torch.randn(16, 16, device="cuda")
rows = torch.randperm(1024, device="cuda")
out = torch.empty_like(table)
torch.ops.picking.pick_rows(out, table, rows)
assert torch.equal(out, table[rows])
