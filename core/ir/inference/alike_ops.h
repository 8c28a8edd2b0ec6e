#pragma once

#include <array>
#include <cstddef>
#include <utility>

#include <absl/algorithm/container.h>

#include "core/ir/instruction.h"

namespace hloscope {

// What was worked out for recent instructions from their opcodes, shapes, attributes and callees
// alone. The layers of a model repeat, so most instructions are like one of these. The module must
// not change meanwhile.
template <typename Value>
class AlikeOps {
 public:
  // Null if none is like it.
  const Value* Find(const HloInstruction& op) const {
    const Entry& entry = entries_[PlaceOf(op)];
    return entry.op != nullptr && AreAlike(*entry.op, op) ? &entry.value : nullptr;
  }
  void Add(const HloInstruction& op, Value value) {
    if (op.opcode() == Opcode::kConstant) return;  // Literals are dear to compare.
    entries_[PlaceOf(op)] = {&op, std::move(value)};
  }
  template <typename WorkOut>
  Value FindOrAdd(const HloInstruction& op, const WorkOut& work_out) {
    if (const Value* known = Find(op)) return *known;
    Value value = work_out();
    Add(op, value);
    return value;
  }

 private:
  struct Entry {
    Op op = nullptr;
    Value value = {};
  };
  static constexpr size_t kSize = 1021;

  static size_t PlaceOf(const HloInstruction& op) {
    size_t hash = op.shape().hash() + static_cast<size_t>(op.opcode());
    for (const Op operand : op.operands()) hash = hash * 31 + operand->shape().hash();
    return hash % kSize;
  }

  // A parameter's number does not count.
  static bool AreAlike(const HloInstruction& a, const HloInstruction& b) {
    return a.opcode() == b.opcode() && a.shape() == b.shape() && a.callees() == b.callees() &&
           absl::c_equal(a.operands(), b.operands(),
                         [](Op x, Op y) { return x->shape() == y->shape(); }) &&
           (a.opcode() == Opcode::kParameter || a.attributes() == b.attributes());
  }

  std::array<Entry, kSize> entries_;
};

}  // namespace hloscope
