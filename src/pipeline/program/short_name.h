// Names for the kernels of a program that fit on a line. Template libraries make names of a thousand
// characters, of which a few words say what the kernel does and how it differs from the program's others.
#pragma once

#include <map>
#include <set>
#include <string>

namespace coalcheck::pipeline {

// By symbol. A name that is short already is kernel_name()'s. A longer one loses its scopes and lambdas, and
// then as many template arguments as it must, but never one that tells it from another of these kernels:
// `elementwise_kernel<128, 2, gpu_kernel_impl_nocast<BinaryFunctor<…, MulFunctor<float>>>>`. Overloads get
// their parameters: `pass(float*, int)`.
std::map<std::string, std::string> short_names(const std::set<std::string>& symbols);

}  // namespace coalcheck::pipeline
