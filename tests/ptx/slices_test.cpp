#include "ptx/slices.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "ptx/parse.h"

namespace coalcheck::ptx {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::Not;

constexpr std::string_view kText = R"(// A brace in a comment: }
.version 8.0 .target sm_90 .address_size 64 .global .u32 unused = 1;
.func (.param .b32 result) helper();
.global .u32 total[2] = {1, 2};
.global .u64 table = generic(total);
.visible .entry other() {
  .loc 1 3 0, function_name $L__info_string0, inlined_at 1 9 0
  red.global.add.u32 [unused], 5; /* helper } */ ret;
}
.visible .entry wanted() .maxntid 32, 1, 1 {
  .loc 1 3 0, function_name $L__info_string1, inlined_at 1 9 0
  { .param .b32 got; call.uni (got), helper; }
  ret;
}
.func (.param .b32 result) helper() { red.global.add.u64 [table], 4; ret; }
.file 1 "a;{.cu"
.section .debug_str {
$L__info_string0:
.b8 97, 0
$L__info_string1:
.b8 98, 0
})";

TEST(Slices, KeepOnlyWhatAKernelLeadsTo) {
  const Slices slices(kText);
  EXPECT_THAT(
      slices.of("wanted"),
      AllOf(HasSubstr(".address_size 64"), HasSubstr("[table]"), HasSubstr("total[2] = {1, 2};"),
            HasSubstr("a;{.cu"), HasSubstr(".b8 98"), Not(HasSubstr(".b8 97")), Not(HasSubstr("unused"))));
  EXPECT_THAT(slices.of("other"), AllOf(HasSubstr("unused = 1;"), Not(HasSubstr("total"))));
}

TEST(Slices, KeepLineNumbers) {
  const Module whole = parse(kText, "k.ptx");
  const Module slice = parse(Slices(kText).of("wanted"), "k.ptx");
  EXPECT_EQ(slice.find_function("other"), nullptr);
  for (const char* name : {"wanted", "helper"}) {
    EXPECT_EQ(slice.find_function(name)->body.front().ptx_line,
              whole.find_function(name)->body.front().ptx_line);
  }
}

TEST(Slices, TakeTextThatIsCutShort) {
  for (size_t length = 0; length <= kText.size(); ++length) {
    EXPECT_LE(Slices(kText.substr(0, length)).of("wanted").size(), length + 20);
  }
}

}  // namespace
}  // namespace coalcheck::ptx
