// What the HSA runtime asks libdrm about a render node. A handle holds a copy of the node's descriptor.
#include "driver.h"

#include <errno.h>
#include <fcntl.h>
#include <libdrm/amdgpu.h>
#include <libdrm/amdgpu_drm.h>
#include <stdlib.h>
#include <unistd.h>

struct amdgpu_device {
  int fd;
  const struct gpu *gpu;
};

INTERPOSED int amdgpu_device_initialize(int fd, uint32_t *major, uint32_t *minor, amdgpu_device_handle *handle) {
  unsigned count;
  int gpu_id = device_of(fd);
  if (gpu_id <= KFD_DEVICE) return -EBADF;
  if (!(*handle = malloc(sizeof **handle))) return -ENOMEM;
  **handle = (struct amdgpu_device){fcntl(fd, F_DUPFD_CLOEXEC, 0), &fake_gpus(&count)[gpu_id - 1]};
  *major = 3;
  *minor = 60;
  return 0;
}

INTERPOSED int amdgpu_device_initialize2(int fd, bool deduplicate, uint32_t *major, uint32_t *minor,
                                         amdgpu_device_handle *handle) {
  (void)deduplicate;
  return amdgpu_device_initialize(fd, major, minor, handle);
}

INTERPOSED int amdgpu_device_deinitialize(amdgpu_device_handle handle) {
  close(handle->fd);
  free(handle);
  return 0;
}

INTERPOSED int amdgpu_device_get_fd(amdgpu_device_handle handle) { return handle->fd; }

INTERPOSED const char *amdgpu_get_marketing_name(amdgpu_device_handle handle) {
  (void)handle;
  return "Fake GPU";
}

INTERPOSED int amdgpu_query_gpu_info(amdgpu_device_handle handle, struct amdgpu_gpu_info *info) {
  *info = (struct amdgpu_gpu_info){
      .family_id = AMDGPU_FAMILY_NV,
      .gpu_counter_freq = 100000,
      .ids_flags = handle->gpu->integrated ? AMDGPU_IDS_FLAGS_FUSION : 0,
  };
  return 0;
}

INTERPOSED int amdgpu_query_info(amdgpu_device_handle handle, unsigned query, unsigned size, void *value) {
  (void)handle;
  if (query != AMDGPU_INFO_DEV_INFO || size < sizeof(struct drm_amdgpu_info_device)) return -EINVAL;
  *(struct drm_amdgpu_info_device *)value = (struct drm_amdgpu_info_device){.gpu_counter_freq = 100000};
  return 0;
}
