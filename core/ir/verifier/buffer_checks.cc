// A buffer is an array that is changed in place. It is made by Pin or CreateBuffer, handed from one
// writer to the next, and ended by Unpin.

#include <vector>

#include <absl/algorithm/container.h>

#include "core/base/status_macros.h"
#include "core/ir/verifier/rules.h"

namespace hloscope::verifier {
namespace {

std::vector<ShapeIndex> BuffersIn(const Shape& shape) {
  std::vector<ShapeIndex> places;
  shape.ForEachLeaf([&](const ShapeIndex& index, const Shape& leaf) {
    if (leaf.is_buffer()) places.push_back(index);
  });
  return places;
}

// Follows it through tuples. Whatever calls a computation, or ends a loop's trip, may write it.
bool HasSeveralWriters(const HloInstruction& maker, const ShapeIndex& place) {
  int writers = 0;
  std::vector<std::pair<Op, ShapeIndex>> pending = {{&maker, place}};
  // Tuples of tuples can make the ways there too many to count.
  for (int steps = 0; !pending.empty() && writers < 2 && steps < 1000; ++steps) {
    const auto [value, index] = pending.back();
    pending.pop_back();
    for (const auto& [user, operand] : value->uses()) {
      if (user->opcode() == Opcode::kGetTupleElement) {
        if (index.empty() || index[0] != user->tuple_index()) continue;
        pending.emplace_back(user, ShapeIndex(index.begin() + 1, index.end()));
      } else if (user->opcode() == Opcode::kTuple && !user->is_root()) {
        pending.emplace_back(user, Joined({{operand}, index}));
      } else if (user->opcode() == Opcode::kTuple) {
        writers += absl::c_any_of(user->parent()->callers(),
                                  [](Op caller) { return caller->opcode() == Opcode::kWhile; });
      } else {
        writers += user->opcode() == Opcode::kCustomCall || !user->callees().empty() ||
                   user->opcode() == Opcode::kDynamicUpdateSlice;
      }
    }
  }
  return writers > 1;
}

absl::Status CheckPinning(const HloInstruction& call, bool pins) {
  if (call.operand_count() == 1 && call.attributes<CustomCallAttributes>().aliasing.size() == 1) {
    const Shape& buffer = pins ? call.shape() : call.operand(0)->shape();
    const Shape& array = pins ? call.operand(0)->shape() : call.shape();
    if (buffer.is_buffer() && array.is_array() && EqualIgnoringLayout(buffer.element(0), array)) {
      return absl::OkStatus();
    }
  }
  return Invalid("must make %s of the same shape, and alias the two",
                 pins ? "one array into a buffer" : "one buffer into an array");
}

absl::Status CheckBuffersOfCall(const HloInstruction& call) {
  if (call.IsCustomCall("Pin") || call.IsCustomCall("Unpin")) {
    return CheckPinning(call, call.IsCustomCall("Pin"));
  }
  if (call.IsCustomCall("CreateBuffer")) {
    return call.operand_count() == 0 && call.shape().is_buffer()
               ? absl::OkStatus()
               : Invalid("must make one buffer from no operands");
  }
  const auto& aliases = call.attributes<CustomCallAttributes>().aliasing;
  for (const ShapeIndex& index : BuffersIn(call.shape())) {
    if (std::ranges::count(aliases, index, &OutputOperandAlias::output_index) == 1) continue;
    return Invalid("must alias the buffer at %s of its result to one operand", Braced(index));
  }
  for (int64_t operand = 0; operand < call.operand_count(); ++operand) {
    for (const ShapeIndex& index : BuffersIn(call.operand(operand)->shape())) {
      const auto has_it = [&](const OutputOperandAlias& alias) {
        return alias.operand == operand && alias.operand_index == index;
      };
      if (absl::c_count_if(aliases, has_it) == 1) continue;
      return Invalid("must alias the buffer in %s to one result", call.operand(operand)->Ref());
    }
  }
  return absl::OkStatus();
}

}  // namespace

bool MakesBuffer(const HloInstruction& instruction) {
  if (instruction.opcode() == Opcode::kParameter) return instruction.shape().HasBuffer();
  return instruction.opcode() == Opcode::kCustomCall &&
         (instruction.shape().HasBuffer() || instruction.IsCustomCall("Pin") ||
          instruction.IsCustomCall("Unpin") || instruction.IsCustomCall("CreateBuffer"));
}

absl::Status CheckBuffers(const HloInstruction& instruction) {
  const Opcode opcode = instruction.opcode();
  if (opcode == Opcode::kCustomCall) {
    HLOSCOPE_RETURN_IF_ERROR(CheckBuffersOfCall(instruction));
  } else if (opcode == Opcode::kParameter && instruction.parent()->is_entry()) {
    if (instruction.shape().HasBuffer()) return Invalid("takes a buffer into the program");
  } else if (opcode == Opcode::kTuple || opcode == Opcode::kGetTupleElement ||
             instruction.attributes().get_if<AsyncAttributes>()) {
    return absl::OkStatus();
  } else if (opcode != Opcode::kParameter && opcode != Opcode::kWhile &&
             opcode != Opcode::kDynamicUpdateSlice) {
    const auto holds_one = [](Op each) { return each->shape().HasBuffer(); };
    if (holds_one(&instruction) || absl::c_any_of(instruction.operands(), holds_one)) {
      return Invalid("cannot take or give a buffer");
    }
  }
  for (const ShapeIndex& index : BuffersIn(instruction.shape())) {
    if (HasSeveralWriters(instruction, index)) return Invalid("has a buffer with several writers");
  }
  return absl::OkStatus();
}

}  // namespace hloscope::verifier
