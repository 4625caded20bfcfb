// The ioctls of /dev/kfd.
#include "driver.h"

#include <errno.h>
#include <stdio.h>
#include <time.h>
#include <unistd.h>

#define REQUEST(name) _IOC_NR(AMDKFD_IOC_##name)
// The headers of Linux before 6.5 lack it.
#define RUNTIME_ENABLE 0x25
#define PAGE_BYTES 4096
#define NANOSECONDS_IN_SECOND 1000000000

static void get_apertures(struct kfd_ioctl_get_process_apertures_new_args *arguments) {
  unsigned count;
  fake_gpus(&count);
  struct kfd_process_device_apertures *apertures = (void *)arguments->kfd_process_device_apertures_ptr;
  // Without room for an answer, the caller asks how many there are.
  if (apertures && arguments->num_of_nodes && arguments->num_of_nodes < count) count = arguments->num_of_nodes;
  for (unsigned index = 0; apertures && index < count; index++) {
    apertures[index] = (struct kfd_process_device_apertures){
        .lds_base = 1ULL << 48,
        .lds_limit = (1ULL << 48) + UINT32_MAX,
        .scratch_base = 2ULL << 48,
        .scratch_limit = (2ULL << 48) + UINT32_MAX,
        .gpuvm_base = 1ULL << 24,
        .gpuvm_limit = (1ULL << 47) - 1,
        .gpu_id = index + 1,
    };
  }
  arguments->num_of_nodes = count;
}

static void allocate(struct kfd_ioctl_alloc_memory_of_gpu_args *arguments) {
  static _Atomic uint64_t handles;
  arguments->handle = ++handles;
  // For the caller's own memory this field is its address.
  if (!(arguments->flags & KFD_IOC_ALLOC_MEM_FLAGS_USERPTR)) arguments->mmap_offset = PAGE_BYTES;
}

static int get_available_memory(struct kfd_ioctl_get_available_memory_args *arguments) {
  unsigned count;
  const struct gpu *gpus = fake_gpus(&count);
  if (arguments->gpu_id - 1 >= count) return EINVAL;
  arguments->available = gpus[arguments->gpu_id - 1].memory_bytes;
  return 0;
}

static void create_event(struct kfd_ioctl_create_event_args *arguments) {
  static _Atomic uint32_t events;
  arguments->event_id = arguments->event_slot_index = ++events % KFD_SIGNAL_EVENT_LIMIT;
}

// No event ever fires. The runtime looks at its signals again after each wait.
static void wait_for_events(struct kfd_ioctl_wait_events_args *arguments) {
  usleep(1000);
  arguments->wait_result = KFD_IOC_WAIT_RESULT_TIMEOUT;
}

uint64_t clock_ticks(void) {
  struct timespec now;
  clock_gettime(CLOCK_BOOTTIME, &now);
  return (uint64_t)now.tv_sec * NANOSECONDS_IN_SECOND + now.tv_nsec;
}

static void get_clock_counters(struct kfd_ioctl_get_clock_counters_args *arguments) {
  arguments->gpu_clock_counter = arguments->cpu_clock_counter = arguments->system_clock_counter = clock_ticks();
  arguments->system_clock_freq = NANOSECONDS_IN_SECOND;
}

int answer_kfd(unsigned long request, void *arguments) {
  if (_IOC_TYPE(request) != AMDKFD_IOCTL_BASE) return ENOTTY;
  switch (_IOC_NR(request)) {
    case REQUEST(GET_VERSION):
      *(struct kfd_ioctl_get_version_args *)arguments = (struct kfd_ioctl_get_version_args){1, 20};
      return 0;
    case REQUEST(GET_PROCESS_APERTURES_NEW):
      return get_apertures(arguments), 0;
    case REQUEST(ALLOC_MEMORY_OF_GPU):
      return allocate(arguments), 0;
    case REQUEST(MAP_MEMORY_TO_GPU):
    case REQUEST(UNMAP_MEMORY_FROM_GPU): {
      // The two have one layout.
      struct kfd_ioctl_map_memory_to_gpu_args *mapping = arguments;
      mapping->n_success = mapping->n_devices;
      return 0;
    }
    case REQUEST(AVAILABLE_MEMORY):
      return get_available_memory(arguments);
    case REQUEST(CREATE_EVENT):
      return create_event(arguments), 0;
    case REQUEST(WAIT_EVENTS):
      return wait_for_events(arguments), 0;
    case REQUEST(GET_CLOCK_COUNTERS):
      return get_clock_counters(arguments), 0;
    case REQUEST(SET_XNACK_MODE):
      ((struct kfd_ioctl_set_xnack_mode_args *)arguments)->xnack_enabled = false;
      return 0;
    case REQUEST(CREATE_QUEUE):
      return create_queue(arguments);
    case REQUEST(DESTROY_QUEUE):
      return destroy_queue(((struct kfd_ioctl_destroy_queue_args *)arguments)->queue_id);

    // These only change the state of real hardware.
    case REQUEST(ACQUIRE_VM):
    case REQUEST(DESTROY_EVENT):
    case REQUEST(FREE_MEMORY_OF_GPU):
    case REQUEST(GET_TILE_CONFIG):
    case REQUEST(RESET_EVENT):
    case REQUEST(SET_CU_MASK):
    case REQUEST(SET_EVENT):
    case REQUEST(SET_MEMORY_POLICY):
    case REQUEST(SET_SCRATCH_BACKING_VA):
    case REQUEST(SET_TRAP_HANDLER):
    case REQUEST(UPDATE_QUEUE):
    case RUNTIME_ENABLE:
      return 0;

    // As on a kernel without shared virtual memory.
    case REQUEST(SVM):
      return EINVAL;
    default:
      fprintf(stderr, "fake GPU: the ioctl %#lx of /dev/kfd is not known\n", _IOC_NR(request));
      return ENOTTY;
  }
}
