#include "pipeline/program/short_name.h"

#include <gtest/gtest.h>

namespace coalcheck::pipeline {
namespace {

std::string short_name(const std::string& symbol) { return short_names({symbol}).at(symbol); }

TEST(ShortName, LeavesAReadableNameAlone) {
  EXPECT_EQ(short_name("_ZN4blas4copyIfEEvPT_"), "blas::copy<float>");
  const std::string cublas =
      "sm80_xmma_gemm_f32f32_f32f32_f32_tn_n_tilesize128x128x8_stage3_warpsize2x2x1_ffma";
  EXPECT_EQ(short_name(cublas), cublas);
}

TEST(ShortName, KeepsWhatTellsPyTorchsKernelsApart) {
  EXPECT_EQ(short_name(
                "_ZN2at6native18elementwise_kernelILi128ELi2EZNS0_22gpu_kernel_impl_nocastINS0_15CUDAFunctor_"
                "addIfEEEEvRNS_18TensorIteratorBaseERKT_EUliE_EEviT1_"),
            "elementwise_kernel<128, 2, gpu_kernel_impl_nocast<CUDAFunctor_add<float>>>");
}

TEST(ShortName, DropsAReturnTypeAndTheDeepestArguments) {
  const std::string deep = "a<b<c<d<" + std::string(200, 'x') + "> > > >";
  EXPECT_EQ(short_name("std::enable_if<true, void>::type space::" + deep + "(int)"), "a<b<c<d<…>>>>");
}

TEST(ShortName, DropsNumbersAndRepeatsBeforeTheWordThatSaysWhatAKernelDoes) {
  EXPECT_EQ(short_name("at::vectorized_elementwise_kernel<8, at::BinaryFunctor<c10::BFloat16, c10::BFloat16, "
                       "c10::BFloat16, "
                       "at::MulFunctor<float> >, std::array<char*, 3ul> >"),
            "vectorized_elementwise_kernel<8, BinaryFunctor<BFloat16, …, MulFunctor<…>>, …>");
}

TEST(ShortName, KeepsTheArgumentThatDiffersHoweverDeepItLies) {
  const auto gemm = [](const std::string& rows) {
    return "cutlass::Kernel<Gemm<Mainloop<" + std::string(90, 'x') + ", Shape<128, " + rows + "> >, " +
           std::string(90, 'y') + "> >";
  };
  const auto names = short_names({gemm("32"), gemm("64")});
  EXPECT_EQ(names.at(gemm("32")), "Kernel<Gemm<Mainloop<…, Shape<…, 32>>, …>>");
  EXPECT_EQ(names.at(gemm("64")), "Kernel<Gemm<Mainloop<…, Shape<…, 64>>, …>>");
}

TEST(ShortName, TellsApartKernelsThatDifferOnlyInALambda) {
  const auto copy = [](const std::string& lambda) {
    return "at::native::elementwise_kernel<at::native::copy(at::TensorIterator&)::{lambda" + lambda + "}>";
  };
  const auto names = short_names({copy("(float)#1"), copy("(c10::Half)#1"), copy("(float)#2")});
  EXPECT_EQ(names.at(copy("(c10::Half)#1")), "elementwise_kernel<copy> (Half)");
  EXPECT_EQ(names.at(copy("(float)#2")), "elementwise_kernel<copy> (float #3)");
}

TEST(ShortName, GivesOverloadsTheirParameters) {
  const auto names = short_names({"_Z4passPfi", "_Z4passPfPKf", "_Z4copyPf"});
  EXPECT_EQ(names.at("_Z4passPfi"), "pass(float*, int)");
  EXPECT_EQ(names.at("_Z4passPfPKf"), "pass(float*, float const*)");
  EXPECT_EQ(names.at("_Z4copyPf"), "copy");
}

TEST(ShortName, SurvivesBracketsThatDoNotMatch) {
  const std::string word(70, 'x');
  EXPECT_EQ(short_name(word + "<a<b"), word + "<a<b>>");
  EXPECT_EQ(short_name(word + ">,"), word + ">,");
}

}  // namespace
}  // namespace coalcheck::pipeline
