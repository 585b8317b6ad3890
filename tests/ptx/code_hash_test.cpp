#include "ptx/code_hash.h"

#include <gtest/gtest.h>

#include "ptx/parse.h"

namespace coalcheck::ptx {
namespace {

constexpr std::string_view kText = R"(.version 8.0
.target sm_90
.address_size 64
.file 1 "k.cu"
.global .u32 total;
.func helper() { red.global.add.u32 [total], 5; ret; }
.visible .entry k() {
  .reg .b32 %r<2>;
  .loc 1 3 0
  mov.u32 %r1, %tid.x;
  call.uni helper;
  ret;
})";

std::string hash_with(const std::string& from, const std::string& to) {
  std::string text(kText);
  for (size_t at = 0; (at = text.find(from, at)) != std::string::npos; at += to.size()) {
    text.replace(at, from.size(), to);
  }
  const Module module = parse(text, "k.ptx");
  return code_hash(module, *module.find_function("k"));
}

TEST(CodeHash, IgnoresLinesNamesAndOtherCode) {
  const std::string plain = hash_with("k.cu", "k.cu");
  EXPECT_EQ(hash_with(".loc 1 3", ".loc 1 40"), plain);
  EXPECT_EQ(hash_with("total", "sum"), plain);
  EXPECT_EQ(hash_with("helper", "aide"), plain);
  EXPECT_EQ(hash_with(".global .u32", ".func other() { ret; }\n.global .u8 flag;\n.global .u32"), plain);
}

TEST(CodeHash, SeesAChangeInTheKernelOrInWhatItCalls) {
  const std::string plain = hash_with("k.cu", "k.cu");
  EXPECT_NE(hash_with("%tid.x", "%tid.y"), plain);
  EXPECT_NE(hash_with("add.u32", "max.u32"), plain);
  EXPECT_NE(hash_with("], 5", "], 6"), plain);
}

}  // namespace
}  // namespace coalcheck::ptx
