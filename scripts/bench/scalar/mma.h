// Tensor cores have no scalar twin. This only lets a template that uses them be parsed.
#pragma once

namespace nvcuda::wmma {
struct accumulator;
struct matrix_a;
struct matrix_b;
struct row_major;
struct col_major;
constexpr int mem_row_major = 0;
template <class Use, int M, int N, int K, class T, class Layout = void>
struct fragment {};
}  // namespace nvcuda::wmma
