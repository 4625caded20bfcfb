// A thread for each queue, which retires its packets unexecuted.
#include "driver.h"

#include <errno.h>
#include <pthread.h>
#include <stdatomic.h>
#include <unistd.h>

#define MAX_QUEUES 512

// HSA's packet types.
enum { INVALID = 1, KERNEL_DISPATCH = 2 };

struct signal {
  int64_t kind;
  _Atomic int64_t value;
  uint8_t event[16];
  uint64_t start_time, end_time;
};

// A dispatch. All other packets have their header and their signal in the same places.
struct packet {
  _Atomic uint16_t header;
  uint8_t sizes[30];
  uint64_t kernel_object;
  uint8_t arguments[16];
  struct signal *completion;
};
_Static_assert(sizeof(struct packet) == 64, "an AQL packet has 64 bytes");

static struct queue {
  atomic_bool in_use, stopping;
  struct kfd_ioctl_create_queue_args settings;
  pthread_t thread;
} queues[MAX_QUEUES];

static void *retire_packets(void *argument) {
  struct queue *queue = argument;
  struct packet *ring = (void *)queue->settings.ring_base_address;
  _Atomic uint64_t *read = (void *)queue->settings.read_pointer_address;
  _Atomic uint64_t *written = (void *)queue->settings.write_pointer_address;

  while (!queue->stopping) {
    struct packet *packet = &ring[*read % (queue->settings.ring_size / sizeof *ring)];
    uint8_t type = *read < *written ? packet->header & 0xff : INVALID;
    if (type == INVALID) {
      usleep(200);
      continue;
    }
    if (type == KERNEL_DISPATCH) record_dispatch(queue->settings.gpu_id, packet->kernel_object);
    // Once the index has moved, the runtime may write the next packet here.
    struct signal *completion = packet->completion;
    packet->header = INVALID;
    ++*read;
    if (!completion) continue;
    completion->start_time = completion->end_time = clock_ticks();
    --completion->value;
  }
  return NULL;
}

int create_queue(struct kfd_ioctl_create_queue_args *arguments) {
  // There are no copy engines.
  if (arguments->queue_type != KFD_IOC_QUEUE_TYPE_COMPUTE_AQL) return EINVAL;
  for (uint32_t id = 0; id < MAX_QUEUES; id++) {
    struct queue *queue = &queues[id];
    if (atomic_exchange(&queue->in_use, true)) continue;
    arguments->queue_id = id;
    arguments->doorbell_offset = id * sizeof(uint64_t);
    queue->settings = *arguments;
    queue->stopping = false;
    int error = pthread_create(&queue->thread, NULL, retire_packets, queue);
    queue->in_use = !error;
    return error;
  }
  return ENOMEM;
}

int destroy_queue(uint32_t queue_id) {
  if (queue_id >= MAX_QUEUES || !queues[queue_id].in_use) return EINVAL;
  struct queue *queue = &queues[queue_id];
  queue->stopping = true;
  pthread_join(queue->thread, NULL);
  queue->in_use = false;
  return 0;
}
