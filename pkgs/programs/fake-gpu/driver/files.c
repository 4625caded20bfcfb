// Leads the driver's paths to the fake ones, and the calls on its device files to the fake driver.
#undef _FORTIFY_SOURCE  // It would define `open` in the header.
#include "driver.h"

#include <dirent.h>
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <pthread.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#define REAL(function) ((__typeof__(&function))dlsym(RTLD_NEXT, #function))

static struct gpu gpus[MAX_GPUS];
static unsigned gpu_count;

static void read_gpus(void) {
  char path[PATH_MAX];
  const char *directory = getenv("FAKE_GPU");
  snprintf(path, sizeof path, "%s/gpus", directory ? directory : "$FAKE_GPU");
  FILE *list = REAL(fopen)(path, "re");
  if (!list) {
    fprintf(stderr, "fake GPU: cannot read %s: %m\n", path);
    return;
  }
  for (int integrated; gpu_count < MAX_GPUS; gpu_count++) {
    struct gpu *gpu = &gpus[gpu_count];
    if (fscanf(list, "%31s %d %" SCNu64, gpu->name, &integrated, &gpu->memory_bytes) != 3) break;
    gpu->integrated = integrated;
  }
  fclose(list);
}

const struct gpu *fake_gpus(unsigned *count) {
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  pthread_once(&once, read_gpus);
  *count = gpu_count;
  return gpus;
}

static const char *redirected(const char *path, char buffer[PATH_MAX]) {
  static const char *const prefixes[] = {"/sys/class/kfd", "/sys/devices/virtual/kfd", "/sys/module/amdgpu"};
  const char *directory = getenv("FAKE_GPU");
  for (size_t index = 0; directory && index < sizeof prefixes / sizeof *prefixes; index++) {
    if (strncmp(path, prefixes[index], strlen(prefixes[index])) == 0) {
      snprintf(buffer, PATH_MAX, "%s%s", directory, path);
      return buffer;
    }
  }
  return path;
}

// A device is a sealed file in memory that holds this, so it is known again after `dup` and `fork`.
struct label {
  char magic[12];
  int device;
};
static const char MAGIC[12] = "fake amdgpu";
static const int SEALS = F_SEAL_GROW | F_SEAL_SHRINK | F_SEAL_WRITE;

static int open_device(int device) {
  unsigned count;
  fake_gpus(&count);
  if (device > (int)count) return errno = ENOENT, -1;
  struct label label = {.device = device};
  memcpy(label.magic, MAGIC, sizeof MAGIC);
  int fd = memfd_create("fake-gpu", MFD_ALLOW_SEALING | MFD_CLOEXEC);
  if (fd >= 0 && (write(fd, &label, sizeof label) < 0 || fcntl(fd, F_ADD_SEALS, SEALS) < 0)) return close(fd), -1;
  return fd;
}

int device_of(int fd) {
  struct label label;
  int callers_errno = errno;
  bool is_device = fcntl(fd, F_GET_SEALS) == SEALS && pread(fd, &label, sizeof label, 0) == sizeof label &&
                   memcmp(label.magic, MAGIC, sizeof MAGIC) == 0;
  errno = callers_errno;
  return is_device ? label.device : NOT_A_DEVICE;
}

INTERPOSED int open(const char *path, int flags, ...) {
  va_list rest;
  va_start(rest, flags);
  mode_t mode = (flags & O_CREAT) || (flags & O_TMPFILE) == O_TMPFILE ? va_arg(rest, mode_t) : 0;
  va_end(rest);

  int minor;
  if (strcmp(path, "/dev/kfd") == 0) return open_device(KFD_DEVICE);
  if (sscanf(path, "/dev/dri/renderD%d", &minor) == 1 && minor >= FIRST_RENDER_MINOR) {
    return open_device(minor - FIRST_RENDER_MINOR + 1);
  }
  return openat(AT_FDCWD, redirected(path, (char[PATH_MAX]){0}), flags, mode);
}
INTERPOSED int open64(const char *path, int flags, ...) __attribute__((alias("open")));
// What a fortified program calls.
INTERPOSED int __open_2(const char *path, int flags) { return open(path, flags, 0); }
INTERPOSED int __open64_2(const char *path, int flags) { return open(path, flags, 0); }

INTERPOSED FILE *fopen(const char *path, const char *mode) { return REAL(fopen)(redirected(path, (char[PATH_MAX]){0}), mode); }
INTERPOSED FILE *fopen64(const char *path, const char *mode) { return fopen(path, mode); }
INTERPOSED DIR *opendir(const char *path) { return REAL(opendir)(redirected(path, (char[PATH_MAX]){0})); }

// A GPU's memory is ordinary memory. Allocators call this, so it may not use dlsym, which allocates.
INTERPOSED void *mmap(void *address, size_t size, int protection, int flags, int fd, off_t offset) {
  if (!(flags & MAP_ANONYMOUS) && device_of(fd) != NOT_A_DEVICE) {
    flags = (flags & MAP_FIXED) | MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE;
    return (void *)syscall(SYS_mmap, address, size, PROT_READ | PROT_WRITE, flags, -1, 0L);
  }
  return (void *)syscall(SYS_mmap, address, size, protection, flags, fd, offset);
}
INTERPOSED void *mmap64(void *, size_t, int, int, int, off64_t) __attribute__((alias("mmap")));

INTERPOSED int ioctl(int fd, unsigned long request, ...) {
  va_list rest;
  va_start(rest, request);
  void *arguments = va_arg(rest, void *);
  va_end(rest);

  int device = device_of(fd);
  if (device == NOT_A_DEVICE) return syscall(SYS_ioctl, fd, request, arguments);
  // libdrm.c answers for the render nodes.
  int error = device == KFD_DEVICE ? answer_kfd(request, arguments) : EINVAL;
  return error ? (errno = error, -1) : 0;
}
