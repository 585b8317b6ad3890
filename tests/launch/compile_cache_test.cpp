// Each test compiles a kernel that stores S, changes what S is without touching the kernel's text, and
// compiles it again.
#include <cstdlib>

#include "harness/harness.h"
#include "launch/compile/nvcc.h"
#include "launch/compile/preprocessed.h"
#include "launch/compile/ptxas.h"
#include "support/files.h"

namespace coalcheck::launch {
namespace {

namespace fs = std::filesystem;
using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;

constexpr const char* kKernel = "\n__global__ void k(int* p) { *p = S; }\n";

class CompileCache : public testing::Test {
 protected:
  ~CompileCache() override { unsetenv("NVCC_APPEND_FLAGS"); }

  std::string at(const std::string& name) const { return folder_.path() / name; }

  void write(const std::string& name, const std::string& text) const {
    fs::create_directories(fs::path(at(name)).parent_path());
    write_file(at(name), text);
  }

  // Of the kernel, after `preamble`.
  std::string ptx() const {
    return compile_with_nvcc(preamble + kKernel, NvccFlags(flags), target).ptx.value();
  }

  void expect_change(const std::function<void()>& change) const {
    EXPECT_THAT(ptx(), HasSubstr(", 111;"));
    change();
    EXPECT_THAT(ptx(), HasSubstr(", 888;"));
  }

  std::string preamble = "#include <s.h>";
  std::vector<std::string> flags;
  Target target;

 private:
  TemporaryFolder folder_;
};

TEST_F(CompileCache, ServesUnchangedCode) {
  write("é inc/s.h", "#define S 111");
  flags = {"-I", at("é inc")};
  // The PTX of an anonymous namespace has an id that is new in each compilation.
  preamble += "\nnamespace { __global__ void hidden() {} }";
  const std::string first = ptx();
  write("é inc/s.h", "#define S 111  // The same.");
  write("é inc/other.h", "");
  EXPECT_EQ(ptx(), first);
  EXPECT_THAT(compile_with_nvcc(preamble + kKernel, NvccFlags(flags), {}).included,
              Contains(at("é inc/s.h")));
  flags.emplace_back("--use_fast_math");
  EXPECT_NE(ptx(), first);
}

TEST_F(CompileCache, SeesAnEditThatKeepsTheFilesDate) {
  write("s.h", "#define S 111");
  flags = {"-isystem", at(""), "-Xcompiler", "-MMD"};  // Which leaves system headers out of make's rules.
  expect_change([&] {
    const auto modified = fs::last_write_time(at("s.h"));
    write("s.h", "#define S 888");
    fs::last_write_time(at("s.h"), modified);
  });
}

TEST_F(CompileCache, SeesAHeaderThatIsOnlyAskedAbout) {
  preamble = "#if __has_include(<lib/s.hpp>)\n#define S 888\n#else\n#define S 111\n#endif";
  flags = {"-I", at("")};
  expect_change([&] { write("lib/s.hpp", ""); });
}

TEST_F(CompileCache, SeesALinkThatLeadsElsewhere) {
  write("v1/s.h", "#define S 111");
  write("v2/s.h", "#define S 888");
  fs::create_symlink("v1", at("current"));
  flags = {"-isystem", at("current")};
  expect_change([&] {
    fs::remove(at("current"));
    fs::create_symlink("v2", at("current"));
  });
}

TEST_F(CompileCache, SeesAHeaderThatHidesAnother) {
  write("b/s.h", "#define S 111");
  write("b/x/empty.h", "");
  write("src/k.h", "#include \"../s.h\"");
  preamble = "#include <k.h>";
  flags = {"-I", at("b/x"), "-I", at("src")};
  expect_change([&] { write("s.h", "#define S 888"); });
}

TEST_F(CompileCache, SeesOptionsFilesThatOnlyTheCompilersRead) {
  preamble = "";
  write("nvcc.txt", "-DS=111");
  setenv("NVCC_APPEND_FLAGS", ("--options-file " + at("nvcc.txt")).c_str(), 1);
  expect_change([&] { write("nvcc.txt", "-DS=888"); });

  write("gcc.txt", "-DS=111");
  write("nvcc.txt", "-Xcompiler @" + at("gcc.txt"));
  expect_change([&] { write("gcc.txt", "-DS=888"); });

  preamble = "#define S (*p / __int_as_float(p[1]))";
  write("nvcc.txt", "-prec-div=true");
  EXPECT_THAT(ptx(), HasSubstr("div.rn.f32"));
  write("nvcc.txt", "-prec-div=false");
  EXPECT_THAT(ptx(), HasSubstr("div.full.f32"));
}

TEST_F(CompileCache, SeesCodeThatOnlyOneGpuOrFlagReaches) {
  const auto header = [](const char* macro, int value) {
    return fmt::format("#ifdef {}\n#define S {}\n#else\n#define S 0\n#endif\n", macro, value);
  };
  flags = {"-I", at("")};
  target.suffix = "a";
  write("s.h", header("__CUDA_ARCH_FEAT_SM90_ALL", 111));
  expect_change([&] { write("s.h", header("__CUDA_ARCH_FEAT_SM90_ALL", 888)); });

  preamble += "\nvoid host() { auto lambda = [] __device__ {}; }";
  write("s.h", header("__CUDACC_EXTENDED_LAMBDA__", 111));
  expect_change([&] { write("s.h", header("__CUDACC_EXTENDED_LAMBDA__", 888)); });
}

TEST_F(CompileCache, SeesLinesThatMoved) {
  const std::string code = "__global__ void moved(int* p) { *p = 1; }\n#define S 1";
  flags = {"-I", at("")};
  write("s.h", std::string(40, '\n') + code);
  EXPECT_THAT(ptx(), HasSubstr(" 41 "));
  write("s.h", std::string(50, '\n') + code);
  EXPECT_THAT(ptx(), HasSubstr(" 51 "));
}

TEST_F(CompileCache, GivesPtxasTheFlagsOfOptionsFilesAndTheEnvironment) {
  const std::string crowded = compile_with_nvcc(R"(extern "C" __global__ void k(volatile float* p) {
      float a[64];
      for (int i = 0; i < 64; ++i) a[i] = p[i];
      for (int i = 0; i < 64; ++i) p[i] = a[63 - i];
    })",
                                                NvccFlags(), {})
                                  .ptx.value();
  const auto registers = [&] {
    return PtxText(crowded, NvccFlags(flags).words_for_ptxas()).resources("k", {}).registers;
  };
  flags = {"-Xptxas", "--options-file=" + at("ptxas.txt")};
  write("ptxas.txt", "-maxrregcount=32");
  EXPECT_EQ(registers(), 32);
  write("ptxas.txt", "-maxrregcount=40");
  EXPECT_EQ(registers(), 40);
  flags = {};
  setenv("NVCC_APPEND_FLAGS", "-maxrregcount 48", 1);
  EXPECT_EQ(registers(), 48);
}

TEST(Preprocessed, NamesTheFilesThatWereIncluded) {
  EXPECT_THAT(included_files(R"(# 0 "k.cu"
# 1 "<built-in>" 1
# 1 "a b.h" 1
# 1 "/usr/\303\251\"c.h" 1 3 4
const char* text = "# 1 \"no.h\" 1";
# 2 "k.cu" 2
# 1 "a b.h" 1
# 1 "--launch")"),
              ElementsAre("a b.h", "/usr/é\"c.h"));
}

}  // namespace
}  // namespace coalcheck::launch
