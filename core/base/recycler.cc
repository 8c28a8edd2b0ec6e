#include "core/base/recycler.h"

#include <sys/mman.h>

#include <algorithm>
#include <new>
#include <utility>

namespace hloscope {
namespace {

constexpr size_t kLeastAlignedSize = 1024;
constexpr size_t kHugePage = size_t{2} << 20;
constexpr size_t kMostSpareBytes = size_t{64} << 20;

thread_local Recycler* recycler_of_thread = nullptr;

std::align_val_t AlignmentFor(size_t size) {
  return std::align_val_t{size < kHugePage ? 64 : kHugePage};
}

// A large block asks for huge pages: touching small ones costs more than most work on it does.
void* TakeFromHeap(size_t size) {
  if (size < kLeastAlignedSize) return operator new(std::max(size, sizeof(void*)));
  void* const block = operator new(size, AlignmentFor(size));
  if (size >= kHugePage) madvise(block, size, MADV_HUGEPAGE);
  return block;
}

// Not with `?:`, for which clang 19 makes both calls.
void ReturnToHeap(void* block, size_t size) {
  if (size < kLeastAlignedSize) return operator delete(block);
  operator delete(block, AlignmentFor(size));
}

}  // namespace

void* AllocateBlock(size_t size) {
  Recycler* const recycler = recycler_of_thread;
  if (recycler == nullptr) return TakeFromHeap(size);
  Recycler::Spare*& first = recycler->spares_[size];
  if (first == nullptr) return TakeFromHeap(size);
  recycler->spare_bytes_ -= size;
  return std::exchange(first, first->next);
}

void FreeBlock(void* block, size_t size) {
  Recycler* const recycler = recycler_of_thread;
  if (recycler == nullptr || recycler->spare_bytes_ + size > kMostSpareBytes) {
    return ReturnToHeap(block, size);
  }
  const auto asked_for = recycler->spares_.find(size);
  if (asked_for == recycler->spares_.end()) return ReturnToHeap(block, size);
  asked_for->second = new (block) Recycler::Spare{asked_for->second};
  recycler->spare_bytes_ += size;
}

Recycler::Recycler() {
  if (recycler_of_thread == nullptr) recycler_of_thread = this;
}

Recycler::~Recycler() {
  if (recycler_of_thread == this) recycler_of_thread = nullptr;
  for (auto& [size, first] : spares_) {
    while (first != nullptr) ReturnToHeap(std::exchange(first, first->next), size);
  }
}

}  // namespace hloscope
