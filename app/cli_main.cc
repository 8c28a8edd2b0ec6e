#include <malloc.h>
#include <sys/mman.h>
#include <unistd.h>

#include <csignal>
#include <cstdint>
#include <cstdlib>
#include <iostream>

#include "app/cli/command_line.h"

namespace {

// Faulting in a large module's memory 4 KiB at a time is a third of the time that reading it takes.
// So the heap grows once, ahead of need, into huge pages. Only those that are touched cost memory.
void PreferHugePages() {
  constexpr int kRoom = 64 << 20;
  mallopt(M_TOP_PAD, kRoom);
  mallopt(M_MMAP_THRESHOLD, kRoom / 2);
  char* const start = static_cast<char*>(sbrk(0));
  void* volatile growth = std::malloc(1 << 20);
  std::free(growth);
  const size_t into_page = reinterpret_cast<uintptr_t>(start) % getpagesize();
  madvise(start - into_page, static_cast<char*>(sbrk(0)) - start, MADV_HUGEPAGE);
}

}  // namespace

int main(int argc, char** argv) {
  PreferHugePages();
  std::signal(SIGXFSZ, SIG_IGN);  // A file that grows past its quota is a write that fails.
  return hloscope::RunCommandLine({argv + 1, argv + argc}, std::cout, std::cerr);
}
