// A step is a program. Its exit status is its outcome, and its last line says what it found.
#pragma once
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <vector>

// As in outcomes.py.
enum Status { RIGHT = 0, FAILED = 1, WRONG_VALUES = 3 };

template <typename... Arguments>
[[noreturn]] void fail(const char* format, Arguments... arguments) {
  std::printf(format, arguments...);
  std::puts("");
  std::exit(FAILED);
}

// A value that is not a number counts as wrong.
template <typename Found, typename Expected>
Status compare(const std::vector<Found>& found, const std::vector<Expected>& expected, double tolerance = 0) {
  if (found.size() != expected.size() || found.empty()) fail("there are %zu values, and not %zu", found.size(), expected.size());
  size_t wrong = 0, first = 0;
  for (size_t index = 0; index < found.size(); index++) {
    bool is_right = std::abs(double(found[index]) - double(expected[index])) <= tolerance;
    if (!is_right && wrong++ == 0) first = index;
  }
  if (wrong == 0) {
    std::printf("all %zu values agree with the CPU's\n", found.size());
    return RIGHT;
  }
  std::printf("%zu of %zu values are wrong: number %zu is %g, and on the CPU %g\n", wrong, found.size(), first,
              double(found[first]), double(expected[first]));
  return WRONG_VALUES;
}
