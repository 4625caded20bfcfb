/* Preloaded into a process tree, it counts the calls that change files, and brings a fault at one of them.
 *
 * FAULT_COUNTER  a file of 8 bytes, which all the processes share
 * FAULT_AT       the number of the call
 * FAULT          "kill" kills the first process and this one's group there; after "full", nothing that takes space succeeds
 */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

static long *counter, fault_at;
static int kills;
static pid_t first;

__attribute__((constructor)) static void start(void) {
  int file = syscall(SYS_openat, AT_FDCWD, getenv("FAULT_COUNTER"), O_RDWR);
  counter = mmap(NULL, sizeof *counter, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
  close(file);
  fault_at = atol(getenv("FAULT_AT"));
  kills = strcmp(getenv("FAULT"), "kill") == 0;
  /* The tool's children have process groups of their own, and learn its id from here. */
  char own[16];
  snprintf(own, sizeof own, "%d", getpid());
  setenv("FAULT_FIRST", own, 0);
  first = atoi(getenv("FAULT_FIRST"));
}

static int fails(int takes_space) {
  if (!counter || __atomic_add_fetch(counter, 1, __ATOMIC_SEQ_CST) < fault_at) return 0;
  if (kills) {
    kill(first, SIGKILL);
    kill(0, SIGKILL);
  }
  if (takes_space) errno = ENOSPC;
  return takes_space;
}

static int is_file(int descriptor) {
  struct stat status;
  return fstat(descriptor, &status) == 0 && S_ISREG(status.st_mode);
}

static int is_new(const char *path) {
  struct stat status;
  return lstat(path, &status) != 0;
}

#define REAL(name) ((typeof(&name))dlsym(RTLD_NEXT, #name))
#define WRAP(type, name, parameters, arguments, counts, takes_space) \
  type name parameters { return (counts) && fails(takes_space) ? -1 : REAL(name) arguments; }
#define WRAP_OPEN(name)                                     \
  int name(const char *path, int flags, ...) {              \
    va_list rest;                                           \
    va_start(rest, flags);                                  \
    mode_t mode = va_arg(rest, int);                        \
    va_end(rest);                                           \
    if (flags & O_CREAT && fails(is_new(path))) return -1;  \
    return REAL(name)(path, flags, mode);                   \
  }

WRAP_OPEN(open)
WRAP_OPEN(open64)
WRAP(ssize_t, write, (int to, const void *bytes, size_t size), (to, bytes, size), is_file(to), 1)
WRAP(ssize_t, copy_file_range, (int from, off64_t *start, int to, off64_t *place, size_t size, unsigned flags),
     (from, start, to, place, size, flags), 1, 1)
WRAP(int, fsync, (int file), (file), 1, 1)
WRAP(int, mkdir, (const char *path, mode_t mode), (path, mode), is_new(path), 1)
WRAP(int, symlink, (const char *target, const char *path), (target, path), 1, 1)
WRAP(int, rename, (const char *from, const char *to), (from, to), 1, is_new(to))
WRAP(int, rmdir, (const char *path), (path), 1, 0)
WRAP(int, unlink, (const char *path), (path), 1, 0)
WRAP(int, unlinkat, (int folder, const char *path, int flags), (folder, path, flags), 1, 0)
