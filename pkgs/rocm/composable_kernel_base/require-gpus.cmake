# composable_kernel drops each GPU that fails its probe of the compiler, and then builds without kernels.
function(require_gpu_targets)
  foreach(gpu IN LISTS REQUIRED_GPU_TARGETS)
    list(FIND SUPPORTED_GPU_TARGETS "${gpu}" position)
    if(position EQUAL -1)
      message(FATAL_ERROR
        "${gpu} did not pass composable_kernel's probe of the compiler, so it would get no kernels. "
        "SUPPORTED_GPU_TARGETS is \"${SUPPORTED_GPU_TARGETS}\". To see why, compile and link "
        "an empty program with: ${CMAKE_CXX_COMPILER} -xhip --offload-arch=${gpu}")
    endif()
  endforeach()
endfunction()

cmake_language(DEFER CALL require_gpu_targets)
