#include <dlfcn.h>
#include <filesystem>
#include <rocblas.h>

extern "C" const char *rocblas_kernel_folder() {
  Dl_info loaded;
  if (!dladdr(reinterpret_cast<void *>(&rocblas_kernel_folder), &loaded)) return PREFIX;
  static const std::string folder = std::filesystem::canonical(loaded.dli_fname).parent_path() / "rocblas/library";
  return folder.c_str();
}
