// coalcheck is built for any x86-64 processor. Hot loops over a warp's lanes are compiled a second time for
// AVX2, and the copy to use is chosen at run time. Both give the same results.
//
// GCC's target_clones would do this too, but Clang refuses it on templates, a test can't choose among its
// copies, and each call through a pointer would take a second jump.
#pragma once

namespace coalcheck {

// Whether the processor has AVX2, and COALCHECK_VECTORS is not `sse2`.
bool uses_avx2();

#ifdef __clang__
#define COALCHECK_INDEPENDENT_ITERATIONS _Pragma("clang loop vectorize(assume_safety)")
#else
#define COALCHECK_INDEPENDENT_ITERATIONS _Pragma("GCC ivdep") _Pragma("GCC unroll 8")
#endif

template <auto Function>
struct Avx2Copy;

template <class Result, class... Arguments, Result (*Function)(Arguments...)>
struct Avx2Copy<Function> {
  [[gnu::flatten, gnu::target("avx2,fma,bmi,bmi2,popcnt")]] static Result call(Arguments... arguments) {
    return Function(arguments...);
  }
};

// The function, or its AVX2 copy. The copy inlines every callee whose body is visible, so mark rarely called
// ones `gnu::noinline`.
template <auto Function>
decltype(Function) vectorized() {
  return uses_avx2() ? Avx2Copy<Function>::call : Function;
}

}  // namespace coalcheck
