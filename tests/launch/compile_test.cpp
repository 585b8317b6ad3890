#include "harness/harness.h"
#include "launch/compile/flags.h"
#include "launch/compile/ptxas.h"
#include "launch/syntax/bind.h"
#include "types/names.h"

namespace coalcheck::launch {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

TEST(Architectures, HaveManySpellings) {
  for (const char* text :
       {"sm_86", "sm86", "86", "8.6", "compute_86", "SM_86", "sm_8.6", "86-real", "8.6+PTX"}) {
    EXPECT_EQ(parse_arch(text), Arch{86}) << text;
  }
  EXPECT_EQ(parse_arch("12.0"), Arch{120});
  EXPECT_EQ(parse_compiler_arch("SM_90A").suffix, "a");
  EXPECT_EQ(parse_compiler_arch("100f-real").suffix, "f");
  for (const char* text : {"", "sm_", "8", "8.60", "sm_86a", "h100"}) {
    EXPECT_FAILURE(2, "unknown architecture", parse_compiler_arch(text));
  }
}

TEST(NvccFlags, AreReadInEverySpelling) {
  const NvccFlags flags({"-Ia", "-I", "/b", "--include-path=c,d", "-DN=1", "-arch", "sm_80", "-O3"}, "top");
  EXPECT_THAT(flags.values_of("-I"), ElementsAre("top/a", "/b", "top/c", "top/d"));
  EXPECT_THAT(NvccFlags({"-DN=1", "-arch", "sm_80", "-O3"}).words(), ElementsAre("-D", "N=1", "-O3"));
  EXPECT_THAT(shell_words(R"(a "b c"d 'e\' f\ g "\"")"), ElementsAre("a", "b cd", "e\\", "f g", "\""));
}

TEST(NvccFlags, GiveTheArchitectureThatAGpuWouldRun) {
  NvccFlags flags({"-gencode", "arch=compute_86,code=sm_86", "--generate-code=arch=compute_80,code=sm_80",
                   "-arch=native"});
  EXPECT_EQ(flags.arch_for({90})->arch, Arch{86});
  EXPECT_EQ(flags.arch_for({80})->arch, Arch{80});
  EXPECT_EQ(flags.arch_for({75})->arch, Arch{80});
  flags.append(NvccFlags({"-arch=sm_120"}));
  EXPECT_EQ(flags.arch_for({90})->arch, Arch{120});
}

TEST(NvccFlags, OverruleAnEarlierDefinition) {
  NvccFlags flags({"-DS=1", "-DSS=2"});
  flags.append(NvccFlags({"-DS=8"}));
  EXPECT_THAT(flags.values_of("-D"), ElementsAre("SS=2", "S=8"));
}

TEST(Ptxas, TellsWhatAKernelNeeds) {
  test::Kernels kernels(R"(
    __global__ void plain(float* p) { __shared__ float s[64]; s[threadIdx.x] = *p; __syncthreads(); *p = s[3]; }
    __global__ void indexed(float* p, int n) { float a[100]; for (int i = 0; i < n; ++i) a[i] = p[i]; *p = a[n / 2]; }
    __global__ void __launch_bounds__(1024, 2) crowded(volatile float* p) {
      float a[64];
      for (int i = 0; i < 64; ++i) a[i] = p[i];
      for (int i = 0; i < 64; ++i) p[i] = a[63 - i];
    })");
  const KernelResources plain = kernel_resources(kernels.launch("plain<<<1, 1>>>(p)"), {80}).value();
  EXPECT_EQ(std::pair(plain.stack_frame_bytes, plain.static_shared_bytes), std::pair(0U, 256U));
  EXPECT_EQ(kernel_resources(kernels.launch("indexed<<<1, 1>>>(p, 1)"), {90}).value().stack_frame_bytes, 400);
  const KernelResources crowded = kernel_resources(kernels.launch("crowded<<<1, 1>>>(p)"), {90}).value();
  EXPECT_EQ(crowded.registers, 32);
  EXPECT_GE(crowded.stack_frame_bytes, (64 - 32) * 4);
}

// A kernel with shared memory, whose body ends with `more`.
std::string kernel_ptx(const std::string& name, const std::string& more = "", int shared_bytes = 4096) {
  return fmt::format(R"(
    .visible .entry {}(.param .u64 out) {{
      .shared .align 4 .b8 tile[{}]; .reg .b32 %v; .reg .b64 %a;
      ld.param.u64 %a, [out]; ld.volatile.shared.u32 %v, [tile]; {} st.global.u32 [%a], %v; ret;
    }})",
                     name, shared_bytes, more);
}

std::string header(const std::string& version, const std::string& target) {
  return fmt::format(".version {}\n.target {}\n.address_size 64\n", version, target);
}

constexpr const char* kNeedsSm80 = "redux.sync.add.s32 %v, %v, 0xffffffff;";

TEST(Ptxas, JudgesTheCodeAndNotItsHeader) {
  const KernelResources usual = PtxText(header("8.0", "sm_80") + kernel_ptx("k")).resources("k", {80});
  EXPECT_EQ(usual.static_shared_bytes, 4096);
  for (const std::string& other :
       {header("99.1", "sm_80"), header("99.1", "sm_199"), header("8.0", "sm_90a")}) {
    EXPECT_EQ(PtxText(other + kernel_ptx("k")).resources("k", {80}).listing->size(), usual.listing->size())
        << other;
  }
  EXPECT_EQ(PtxText(header("8.0", "sm_90a") + kernel_ptx("k")).resources("k", {199}).static_shared_bytes,
            4096);
  EXPECT_THAT(PtxText(header("99.1", "sm_80") + kernel_ptx("k")).assemble({"k"}, {80}), HasSubstr("ELF"));
}

TEST(Ptxas, SaysWhyItRefusesAKernel) {
  EXPECT_FAILURE(2, "refuses the kernel 'k' for sm_90.*too much shared data",
                 PtxText(header("8.0", "sm_90") + kernel_ptx("k", "", 64 << 10)).resources("k", {90}));
  EXPECT_FAILURE(2, "for sm_75.*redux",
                 PtxText(header("8.0", "sm_80") + kernel_ptx("k", kNeedsSm80)).resources("k", {75}));
  EXPECT_FAILURE(3, "version 99.1.*COALCHECK_CUDA_ROOT.*invent",
                 PtxText(header("99.1", "sm_90") + kernel_ptx("k", "invent.b32 %v;")).resources("k", {90}));
}

TEST(Ptxas, DoesNotBlameAKernelForAnotherOrForWhatLinkingBrings) {
  const PtxText text(header("8.0", "sm_75") + ".extern .func elsewhere();" + kernel_ptx("bad", kNeedsSm80) +
                     kernel_ptx("good") + kernel_ptx("caller", "call elsewhere, ();"));
  EXPECT_EQ(text.resources("good", {75}).static_shared_bytes, 4096);
  EXPECT_EQ(text.resources("caller", {75}).static_shared_bytes, 4096);
  EXPECT_FAILURE(2, "'bad'.*redux", text.resources("bad", {75}));
}

TEST(PtxLine, RefusesANumberWhereTheKernelDereferences) {
  const auto code = test::launch_of_ptx(R"(.version 8.0
    .entry k(.param .u64 out, .param .u64 offset, .param .u64 extra, .param .align 8 .b8 view[16]) {
      .reg .b64 %a, %b, %c, %d; .reg .pred %p;
      ld.param.u64 %a, [out]; ld.param.u64 %b, [offset]; ld.param.u64 %c, [extra]; ld.param.u64 %d, [view + 8];
      add.u64 %a, %b, %a; st.global.u64 [%a], %b; setp.ne.u64 %p, %c, 0;
      add.u64 %c, %c, %b; @%p st.global.u64 [%c], %b; @%p st.global.u64 [%d + 8], %b;
    })",
                                        "k<<<1, 1>>>(a, 0, 0, {})")
                        .code;
  const auto bind = [&](const std::string& arguments) {
    bind_line(code, LaunchLine("k<<<1, 1>>>" + arguments, "x"));
  };
  EXPECT_NO_THROW(bind("(a, 64, b, {1L, c})"));
  EXPECT_NO_THROW(bind("(a, 64, nullptr, {})"));
  EXPECT_FAILURE(2, "expects a pointer", bind("(128, 8, b, {})"));
  EXPECT_FAILURE(2, "expects a pointer", bind("(a, 8, 128, {})"));
  EXPECT_FAILURE(2, "column 22: the kernel expects a pointer", bind("(a, 8, b, {c, 7})"));
}

TEST(LaunchLine, MayStartWithALabel) {
  EXPECT_EQ(split_label(" batch 32: ns::k<<<1, 1>>>(a)").label, "batch 32");
  EXPECT_EQ(split_label("x: ::k<<<1, 1>>>(a)").line, "::k<<<1, 1>>>(a)");
  for (const char* line :
       {"ns::k<<<n ? 1 : 2, 1>>>(a)", "k<true ? 1 : 2><<<1, 1>>>(a)", "/* a: b */ k<<<1, 1>>>(a)"}) {
    EXPECT_EQ(split_label(line).line, line);
  }
}

}  // namespace
}  // namespace coalcheck::launch
