// Prints a line for each GPU that HIP offers.
#include "hip_step.h"

int main() {
  int count;
  REQUIRE(hipGetDeviceCount, &count);
  for (int index = 0; index < count; index++) {
    hipDeviceProp_t properties;
    REQUIRE(hipGetDeviceProperties, &properties, index);
    std::printf("GPU\t%s\t%s\n", properties.gcnArchName, properties.name);
  }
}
