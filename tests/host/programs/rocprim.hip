#include <rocprim/device/device_reduce.hpp>

#include "sums.h"

int main() {
  return check_sum([](int* values, int* total) {
    size_t bytes = 1 << 20;
    REQUIRE(rocprim::reduce, upload(std::vector<char>(bytes)), bytes, values, total, COUNT);
  });
}
