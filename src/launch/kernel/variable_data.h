// --data for __device__ and __constant__ variables, which a program's host code would fill.
#pragma once

#include "launch/data/data.h"
#include "ptx/module.h"

namespace coalcheck::launch {

// The names of the __device__ and __constant__ variables that --data can fill.
std::vector<std::string> fillable_variables(const ptx::Module& module);

// The PTX names of those that `data` does fill.
std::set<std::string> filled_variables(const ptx::Module& module, const DataByName& data);

// `ptx` with the data as those variables' initializers, so that the CPU and the GPU start from the same.
std::string with_variable_data(std::string ptx, const ptx::Module& module, const DataByName& data);

}  // namespace coalcheck::launch
