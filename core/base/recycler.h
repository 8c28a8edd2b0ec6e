#pragma once

#include <cstddef>
#include <vector>

#include <absl/container/flat_hash_map.h>

namespace hloscope {

// Memory from the heap, or from the thread's Recycler. Any thread may free it. A block of a
// kilobyte or more begins a cache line.
void* AllocateBlock(size_t size);
void FreeBlock(void* block, size_t size);

// While one exists, the blocks that its thread frees serve that thread's next requests of the same
// size, so that work which repeats leaves the heap alone. One made inside another does nothing.
class Recycler {
 public:
  Recycler();
  Recycler(const Recycler&) = delete;
  Recycler& operator=(const Recycler&) = delete;
  ~Recycler();

 private:
  friend void* AllocateBlock(size_t size);
  friend void FreeBlock(void* block, size_t size);

  struct Spare {
    Spare* next;
  };

  absl::flat_hash_map<size_t, Spare*> spares_;  // By size.
  size_t spare_bytes_ = 0;
};

template <typename T>
struct BlockAllocator {
  using value_type = T;

  BlockAllocator() = default;
  template <typename U>
  explicit(false) BlockAllocator(const BlockAllocator<U>&) {}

  T* allocate(size_t count) { return static_cast<T*>(AllocateBlock(count * sizeof(T))); }
  void deallocate(T* block, size_t count) { FreeBlock(block, count * sizeof(T)); }
  bool operator==(const BlockAllocator&) const = default;
};

template <typename T>
using RecycledVector = std::vector<T, BlockAllocator<T>>;

}  // namespace hloscope
