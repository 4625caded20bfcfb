#include <vector>
#include <cstdio>

int main() {
  std::vector<int> numbers(100);
  int sum = 0;
#pragma omp parallel for reduction(+ : sum)
  for (int index = 0; index < 100; index++) sum += numbers[index] = index;
  std::printf("%d\n", sum);
}
