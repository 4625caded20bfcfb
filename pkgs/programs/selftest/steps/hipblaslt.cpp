#include <hipblaslt/hipblaslt.h>

#include "gemm.h"

hipblasLtMatrixLayout_t layout(hipDataType type, int rows, int columns) {
  hipblasLtMatrixLayout_t layout;
  REQUIRE(hipblasLtMatrixLayoutCreate, &layout, type, rows, columns, rows);
  return layout;
}

int main(int count, char** words) {
  return check_gemm(count, words, [](auto* a, auto* b, auto* c) {
    hipDataType type = sizeof *a == 2 ? HIP_R_16F : HIP_R_32F;
    auto of_a = layout(type, M, K), of_b = layout(type, K, N), of_c = layout(type, M, N);
    hipblasLtHandle_t handle;
    hipblasLtMatmulDesc_t product;
    hipblasLtMatmulPreference_t preference;
    uint64_t workspace_bytes = 32 << 20;
    REQUIRE(hipblasLtCreate, &handle);
    REQUIRE(hipblasLtMatmulDescCreate, &product, HIPBLAS_COMPUTE_32F, HIP_R_32F);
    REQUIRE(hipblasLtMatmulPreferenceCreate, &preference);
    REQUIRE(hipblasLtMatmulPreferenceSetAttribute, preference, HIPBLASLT_MATMUL_PREF_MAX_WORKSPACE_BYTES, &workspace_bytes,
            sizeof workspace_bytes);

    hipblasLtMatmulHeuristicResult_t best;
    int found = 0;
    REQUIRE(hipblasLtMatmulAlgoGetHeuristic, handle, product, of_a, of_b, of_c, of_c, preference, 1, &best, &found);
    if (!found) fail("%s", "hipBLASLt has no kernel for this product");
    void* workspace;
    REQUIRE(hipMalloc, &workspace, workspace_bytes);
    REQUIRE(hipblasLtMatmul, handle, product, &ALPHA, a, of_a, b, of_b, &BETA, c, of_c, c, of_c, &best.algo, workspace,
            workspace_bytes, nullptr);
  });
}
