// A stand-in for the amdgpu kernel driver, to be preloaded. It computes nothing.
// $FAKE_GPU names the directory that topology.py has written.
#pragma once
#define _GNU_SOURCE
#include <linux/kfd_ioctl.h>
#include <stdbool.h>
#include <stdint.h>

// Only what takes the place of another library's function is seen from outside.
#define INTERPOSED __attribute__((visibility("default")))

#define FIRST_RENDER_MINOR 128
#define MAX_GPUS 64

struct gpu {
  char name[32];
  bool integrated;
  uint64_t memory_bytes;
};

// A GPU's `gpu_id` is its place in this list, counted from 1.
const struct gpu *fake_gpus(unsigned *count);

enum { NOT_A_DEVICE = -1, KFD_DEVICE = 0 };
// One of those, or the `gpu_id` of a render node.
int device_of(int fd);

// The time on every clock of the driver and its GPUs.
uint64_t clock_ticks(void);

// These return 0 or an errno.
int answer_kfd(unsigned long request, void *arguments);
int create_queue(struct kfd_ioctl_create_queue_args *arguments);
int destroy_queue(uint32_t queue_id);

void record_dispatch(uint32_t gpu_id, uint64_t kernel_object);
