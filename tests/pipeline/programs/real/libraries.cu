// cuBLAS, cuFFT, cuSPARSE and cuRAND. Sums are of small whole numbers, so that their order doesn't show.
#include <cublas_v2.h>
#include <cuda_fp16.h>
#include <cufft.h>
#include <curand.h>
#include <cusparse.h>

#include "checksum.cuh"

constexpr int kSide = 256;
constexpr int kCells = kSide * kSide;
constexpr size_t kOutBytes = 8 * kCells * sizeof(float);
const float kOne = 1;
const float kZero = 0;

#define CHECK(function, ...) check(#function, out, kOutBytes, [&] { return function(__VA_ARGS__); })

void blas(const float* in, float* out) {
  cublasHandle_t blas;
  require(cublasCreate(&blas), "cublasCreate");
  require(cublasSetPointerMode(blas, CUBLAS_POINTER_MODE_DEVICE), "cublasSetPointerMode");
  CHECK(cublasSdot, blas, kCells, in, 1, in, 1, out);
  CHECK(cublasIsamax, blas, kCells, in, 1, reinterpret_cast<int*>(out));
  require(cublasSetPointerMode(blas, CUBLAS_POINTER_MODE_HOST), "cublasSetPointerMode");
  const auto plain = CUBLAS_OP_N;
  const auto turned = CUBLAS_OP_T;
  const int n = kSide;
  const __half* halves = upload<__half>(kCells, [](size_t i) { return static_cast<float>(scrambled(i) % 4); });
  CHECK(cublasSaxpy, blas, kCells, &kOne, in, 1, out, 3);
  CHECK(cublasSgemv, blas, turned, n, n, &kOne, in, n, in, 1, &kZero, out, 1);
  CHECK(cublasSgeam, blas, turned, plain, n, n, &kOne, in, n, &kOne, in, n, out, n);
  CHECK(cublasSgemm, blas, plain, turned, n, n, n, &kOne, in, n, in, n, &kZero, out, n);
  CHECK(cublasSsyrk, blas, CUBLAS_FILL_MODE_LOWER, plain, n, n, &kOne, in, n, &kZero, out, n);
  CHECK(cublasSgemmStridedBatched, blas, plain, plain, 31, 31, 31, &kOne, in, 31, 961, in, 31, 961, &kZero, out, 31,
        961, 64);
  CHECK(cublasGemmEx, blas, turned, plain, n, n, n, &kOne, halves, CUDA_R_16F, n, halves, CUDA_R_16F, n, &kZero, out,
        CUDA_R_32F, n, CUBLAS_COMPUTE_32F, CUBLAS_GEMM_DEFAULT);
}

void fft(float* in, float* out) {
  auto* complex_in = reinterpret_cast<cufftComplex*>(in);
  auto* complex_out = reinterpret_cast<cufftComplex*>(out);
  cufftHandle plan;
  for (const int length : {1024, 1000, 1009}) {
    require(cufftPlan1d(&plan, length, CUFFT_C2C, 16), "cufftPlan1d");
    CHECK(cufftExecC2C, plan, complex_in, complex_out, CUFFT_FORWARD);
  }
  require(cufftPlan2d(&plan, kSide, kSide, CUFFT_R2C), "cufftPlan2d");
  CHECK(cufftExecR2C, plan, in, complex_out);
}

void sparse(float* in, float* out) {
  constexpr int kPerRow = 16;
  cusparseHandle_t sparse;
  cusparseSpMatDescr_t matrix;
  cusparseDnVecDescr_t x, y;
  cusparseDnMatDescr_t b, c;
  int* starts = upload<int>(kSide + 1, [](size_t row) { return row * kPerRow; });
  int* columns = upload<int>(kSide * kPerRow, [](size_t i) { return i % kPerRow * kPerRow + scrambled(i) % kPerRow; });
  void* scratch = upload<char>(16 << 20, [](size_t) { return 0; });
  require(cusparseCreate(&sparse), "cusparseCreate");
  cusparseCreateCsr(&matrix, kSide, kSide, kSide * kPerRow, starts, columns, in, CUSPARSE_INDEX_32I, CUSPARSE_INDEX_32I,
                    CUSPARSE_INDEX_BASE_ZERO, CUDA_R_32F);
  cusparseCreateDnVec(&x, kSide, in, CUDA_R_32F);
  cusparseCreateDnVec(&y, kSide, out, CUDA_R_32F);
  cusparseCreateDnMat(&b, kSide, kSide, kSide, in, CUDA_R_32F, CUSPARSE_ORDER_ROW);
  cusparseCreateDnMat(&c, kSide, kSide, kSide, out, CUDA_R_32F, CUSPARSE_ORDER_ROW);
  const auto plain = CUSPARSE_OPERATION_NON_TRANSPOSE;
  int* numbers = reinterpret_cast<int*>(out);
  CHECK(cusparseSpMV, sparse, plain, &kOne, matrix, x, &kZero, y, CUDA_R_32F, CUSPARSE_SPMV_ALG_DEFAULT, scratch);
  CHECK(cusparseSpMM, sparse, plain, plain, &kOne, matrix, b, &kZero, c, CUDA_R_32F, CUSPARSE_SPMM_ALG_DEFAULT, scratch);
  CHECK(cusparseCsr2cscEx2, sparse, kSide, kSide, kSide * kPerRow, in, starts, columns, out, numbers + kCells,
        numbers + 2 * kCells, CUDA_R_32F, CUSPARSE_ACTION_NUMERIC, CUSPARSE_INDEX_BASE_ZERO, CUSPARSE_CSR2CSC_ALG1,
        scratch);
}

void random_numbers(float* out) {
  for (const auto kind : {CURAND_RNG_PSEUDO_XORWOW, CURAND_RNG_PSEUDO_MTGP32, CURAND_RNG_PSEUDO_PHILOX4_32_10,
                          CURAND_RNG_QUASI_SOBOL32}) {
    curandGenerator_t generator;
    require(curandCreateGenerator(&generator, kind), "curandCreateGenerator");
    CHECK(curandGenerateUniform, generator, out, kCells);
    CHECK(curandGenerateNormal, generator, out, kCells, 0, 1);
  }
}

int main() {
  float* in = upload<float>(kCells, [](size_t i) { return scrambled(i) % 4; });
  float* out = upload<float>(kOutBytes / sizeof(float), [](size_t) { return 0; });
  blas(in, out);
  fft(in, out);
  sparse(in, out);
  random_numbers(out);
}
