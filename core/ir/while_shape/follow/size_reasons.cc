#include "core/ir/while_shape/follow/size_reasons.h"

#include <absl/strings/str_cat.h>
#include <absl/strings/str_format.h>
#include <absl/strings/str_join.h>

namespace hloscope::while_shape {
namespace {

std::string NameArray(const ValuePart& array) {
  if (array.instruction->opcode() != Opcode::kWhile || array.index.empty()) {
    return NamePart(array.instruction, array.index);
  }
  return absl::StrCat("slot ", absl::StrJoin(array.index, ","), " of ", array.instruction->Ref());
}

std::string NameAxis(const Axis& axis) {
  return absl::StrCat("dimension ", axis.dimension, " of ", NameArray(axis.array));
}

std::string NameOp(Op op) { return absl::StrCat("The ", op->opcode_spelling(), " ", op->Ref()); }

// `caller` is null if both are in one computation.
std::string WhySameArray(const Axis& axis, const Axis& previous, Op caller) {
  const std::string here = NameArray(axis.array);
  const std::string there = NameArray(previous.array);
  const bool is_in_loop = caller != nullptr ? caller->opcode() == Opcode::kWhile
                                            : axis.array.instruction->opcode() == Opcode::kWhile;
  if (is_in_loop) {
    return absl::StrFormat("A loop's state has one shape before, in and after it, so %s is as %s.",
                           here, there);
  }
  if (caller == nullptr)
    return absl::StrFormat("One array is handed on between %s and %s.", there, here);
  return absl::StrFormat("%s hands one array between %s and %s.", NameOp(caller), there, here);
}

}  // namespace

std::string ReasonFor(const SizeSolver& solver, int32_t number) {
  const SizeChange& change = solver.changes()[number];
  const Cause& cause = change.cause;
  if (cause.previous < 0)
    return absl::StrFormat("The request gives %s size %d.", NameAxis(change.axis), change.size);
  const SizeChange& previous = solver.changes()[cause.previous];
  if (cause.kind == Cause::Kind::kFlow)
    return WhySameArray(change.axis, previous.axis, cause.by.op);
  const std::string here = NameAxis(change.axis);
  const std::string there = NameAxis(previous.axis);
  switch (cause.kind) {
    case Cause::Kind::kEqual:
      return absl::StrCat(NameOp(cause.by.op), " ", cause.by.relation->role, " ", there, ", so ",
                          here, " must have its size, ", change.size, ".");
    case Cause::Kind::kComputed:
      return absl::StrFormat("%s %s %s, which is now %d, so %s becomes %d.", NameOp(cause.by.op),
                             cause.by.relation->role, there, previous.size, here, change.size);
    case Cause::Kind::kWalk:
      return absl::StrFormat("%s takes one trip for each element along %s, and walks %s in step.",
                             NameOp(cause.by.op), there, here);
    default:  // kCounted.
      return absl::StrFormat("%s takes one index from an iota for each element, so %s is as %s.",
                             NameOp(cause.by.op), here, there);
  }
}

std::string ReasonFor(const SizeSolver& solver, const ConstantChange& change, Op constant) {
  return absl::StrFormat(
      "For %s, %s is %s%s %s, so %.9g becomes %.9g.", change.use.user.part.instruction->Ref(),
      constant->Ref(), change.use.is_guess ? "taken to be " : "", change.use.meaning,
      NameAxis(solver.changes()[change.change].axis), change.use.value, change.value);
}

}  // namespace hloscope::while_shape
