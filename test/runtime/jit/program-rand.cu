// Compiling a kernel, linking it and caching it leave rand() as it was, also
// for another thread that draws meanwhile.
//
// RUN: forge-cc %s -o %t && rm -rf %t.cache
// RUN: env FORGE_CACHE_DIR=%t.cache %{run-on} gfx942,gfx950 %t

#include "../../programs/Inputs/Expect.h"
#include <atomic>
#include <thread>
#include <vector>

__global__ void idle() {}

int main() {
  srand(1);
  std::vector<int> drawn;
  std::atomic<bool> launched = false;
  std::thread other([&] {
    while (!launched) {
      drawn.push_back(rand());
      std::this_thread::sleep_for(std::chrono::microseconds(100));
    }
  });
  idle<<<1, 1>>>();
  EXPECT(!cudaDeviceSynchronize());
  launched = true;
  other.join();
  drawn.push_back(rand());

  srand(1);
  for (int number : drawn)
    EXPECT(rand() == number);
  puts("PASS");
}
