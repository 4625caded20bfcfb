// The product C = A B, by columns. Its numbers are whole and small, so it is exact in f16 too, in any order of summing.
#pragma once
#include <cstring>

#include "hip_step.h"

// Unequal, so that a transposed matrix is noticed.
constexpr int M = 48, N = 40, K = 64;
constexpr float ALPHA = 1, BETA = 0;

// `multiply(a, b, c)` takes pointers into the GPU's memory.
template <typename Value, typename Multiply>
Status check_gemm_of(Multiply multiply) {
  std::vector<Value> a(M * K), b(K * N), unwritten(M * N, Value(4096.f));
  for (int index = 0; index < M * K; index++) a[index] = Value(float(index * 7 % 11 - 5));
  for (int index = 0; index < K * N; index++) b[index] = Value(float(index * 5 % 13 - 6));
  std::vector<float> expected(M * N);
  for (int index = 0; index < M * N; index++) {
    for (int k = 0; k < K; k++) expected[index] += float(a[index % M + k * M]) * float(b[k + index / M * K]);
  }
  Value* c = upload(unwritten);
  multiply(upload(a), upload(b), c);
  return compare(download(c, M * N), expected);
}

// The program's argument is the type.
template <typename Multiply>
Status check_gemm(int count, char** words, Multiply multiply) {
  if (count == 2 && std::strcmp(words[1], "f32") == 0) return check_gemm_of<float>(multiply);
  if (count == 2 && std::strcmp(words[1], "f16") == 0) return check_gemm_of<_Float16>(multiply);
  fail("usage: %s f32|f16", words[0]);
}
