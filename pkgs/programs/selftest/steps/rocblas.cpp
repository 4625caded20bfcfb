#include <rocblas/rocblas.h>

#include "gemm.h"

void require(rocblas_status status, const char* call) {
  if (status != rocblas_status_success) fail("%s: %s", call, rocblas_status_to_string(status));
}

int main(int count, char** words) {
  return check_gemm(count, words, [](auto* a, auto* b, auto* c) {
    rocblas_datatype type = sizeof *a == 2 ? rocblas_datatype_f16_r : rocblas_datatype_f32_r;
    rocblas_handle handle;
    REQUIRE(rocblas_create_handle, &handle);
    REQUIRE(rocblas_gemm_ex, handle, rocblas_operation_none, rocblas_operation_none, M, N, K, &ALPHA, a, type, M, b, type, K,
            &BETA, c, type, M, c, type, M, rocblas_datatype_f32_r, rocblas_gemm_algo_standard, 0, 0);
  });
}
