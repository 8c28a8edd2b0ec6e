#include "core/ir/library/library_call.h"

#include <algorithm>
#include <utility>

#include <absl/container/flat_hash_map.h>

#include "core/base/status_macros.h"
#include "core/ir/library/expansion.h"
#include "core/ir/op/custom_calls.h"

namespace hloscope {

bool IsLibraryCall(const HloInstruction& instruction) {
  const CustomCallInfo* row = FindCustomCall(instruction);
  return row != nullptr && row->read != nullptr;
}

absl::StatusOr<LibraryCall> ReadLibraryCall(const HloInstruction& call) {
  if (!IsLibraryCall(call)) return Invalid("is not of a known library");
  bool has_only_arrays = call.shape().is_array() || call.shape().tuple_size() > 0;
  for (const Shape& result : call.shape().elements()) has_only_arrays &= result.is_array();
  bool is_dynamic = call.shape().is_dynamic();
  for (const Op operand : call.operands()) {
    has_only_arrays &= operand->shape().is_array();
    is_dynamic |= operand->shape().is_dynamic();
  }
  if (!has_only_arrays) return Invalid("must take and give arrays");
  if (is_dynamic && !IsCustomCall(call, CustomCall::kTopK)) return Invalid("has dynamic shapes");
  return FindCustomCall(call)->read(call);
}

bool HasScratch(const HloInstruction& instruction) {
  if (instruction.shape().tuple_size() < 2 || !IsLibraryCall(instruction)) return false;
  const Shape& last = instruction.shape().elements().back();
  return last.rank() == 1 && IsInteger(last.element_type()) && BitWidth(last.element_type()) == 8;
}

Annotations KeepingResultRange(const HloInstruction& call) {
  Annotations annotations = call.annotations();
  std::vector<KeyValue>& attributes = annotations.frontend_attributes;
  attributes.push_back({std::string(library::kWrittenTypeKey),
                        std::string(Spelling(library::WrittenResultType(call)))});
  std::ranges::stable_sort(attributes, {}, &KeyValue::key);
  return annotations;
}

Instructions CopyBody(HloBuilder& b, const HloComputation& computation, InstructionSpan arguments) {
  absl::flat_hash_map<Op, Op> copies;
  for (const Op original : computation.PostOrder()) {
    if (original->opcode() == Opcode::kParameter) {
      copies[original] = arguments[original->parameter_number()];
      continue;
    }
    Instructions operands;
    for (const Op operand : original->operands()) operands.push_back(copies.at(operand));
    if (original->is_root() && original->opcode() == Opcode::kTuple) return operands;
    Computations callees;
    for (const HloComputation* callee : original->callees()) {
      callees.push_back(library::CopyOf(b, *callee));
    }
    copies[original] = b.Add(original->opcode(), operands, original->attributes(),
                             original->shape(), std::move(callees));
  }
  return {copies.at(computation.root())};
}

}  // namespace hloscope
