// What hipify makes of gm_moe.cu. It is no kernel module.
#include <torch/extension.h>
