// Appends a line to $FAKE_GPU_DISPATCHES for each dispatch: the GPU's index, its name, and the kernel's name.
// A packet has only the kernel's address, so the names are noted as callers ask HSA for the addresses.
#include "driver.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

// HSA's attributes of a symbol.
enum { NAME_LENGTH = 1, NAME = 2, KERNEL_OBJECT = 22 };

// The newest comes first, since an address is used again once its code is unloaded.
static struct kernel {
  struct kernel *older;
  uint64_t object;
  char name[];
} *kernels;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

INTERPOSED int hsa_executable_symbol_get_info(uint64_t symbol, int attribute, void *value) {
  // Not RTLD_NEXT, which misses a runtime that came with a plugin.
  void *runtime = dlopen("libhsa-runtime64.so.1", RTLD_LAZY | RTLD_NOLOAD);
  int (*get_info)(uint64_t, int, void *) = dlsym(runtime, __func__);
  dlclose(runtime);

  int status = get_info(symbol, attribute, value);
  uint32_t length;
  if (status || attribute != KERNEL_OBJECT || get_info(symbol, NAME_LENGTH, &length)) return status;
  struct kernel *kernel = calloc(1, sizeof *kernel + length + 1);
  if (!kernel) return status;
  kernel->object = *(uint64_t *)value;
  get_info(symbol, NAME, kernel->name);
  // The symbol is that of the kernel's descriptor.
  if (length > 3 && strcmp(kernel->name + length - 3, ".kd") == 0) kernel->name[length - 3] = '\0';

  pthread_mutex_lock(&lock);
  kernel->older = kernels;
  kernels = kernel;
  pthread_mutex_unlock(&lock);
  return status;
}

static const char *name_of(uint64_t object) {
  pthread_mutex_lock(&lock);
  struct kernel *kernel = kernels;
  pthread_mutex_unlock(&lock);
  while (kernel && kernel->object != object) kernel = kernel->older;
  // Such as the HSA runtime's own kernels for copying, which are in no code object.
  return kernel ? kernel->name : "(unnamed)";
}

void record_dispatch(uint32_t gpu_id, uint64_t kernel_object) {
  const char *path = getenv("FAKE_GPU_DISPATCHES");
  if (!path) return;
  unsigned count, index = gpu_id - 1;
  char *line;
  int length = asprintf(&line, "%u %s %s\n", index, fake_gpus(&count)[index].name, name_of(kernel_object));
  if (length < 0) abort();
  // One write, so that the lines of several queues and processes stay whole.
  int fd = open(path, O_WRONLY | O_APPEND | O_CREAT | O_CLOEXEC, 0644);
  if (fd < 0 || write(fd, line, length) != length) fprintf(stderr, "fake GPU: cannot write to %s: %m\n", path);
  if (fd >= 0) close(fd);
  free(line);
}
