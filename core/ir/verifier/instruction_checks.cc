#include <limits>
#include <string>

#include <absl/algorithm/container.h>
#include <absl/strings/str_cat.h>

#include "core/base/status_macros.h"
#include "core/ir/inference/shape_agreement.h"
#include "core/ir/inference/shape_inference.h"
#include "core/ir/verifier/problem_list.h"
#include "core/ir/verifier/rules.h"

namespace hloscope::verifier {
namespace {

using enum Opcode;

absl::Status CheckLayout(const Shape& array) {
  const Layout& layout = *array.layout();
  if (layout.minor_to_major.size() != array.rank() || !IsPermutation(layout.minor_to_major)) {
    return Invalid("has the layout %s, which does not list each dimension of %s once",
                   layout.ToString(), Brief(array));
  }
  const auto is_tile = [](const Dims& tile) {
    return !tile.empty() && absl::c_all_of(tile, [](int64_t size) {
      return size > 0 || size == Layout::kMergedTileDimension;
    });
  };
  const auto is_split = [&](const Layout::Split& split) {
    return 0 <= split.dimension && split.dimension < array.rank();
  };
  if (!absl::c_all_of(layout.tiles, is_tile) || !absl::c_all_of(layout.splits, is_split) ||
      layout.tail_padding_alignment < 1 || layout.element_size_in_bits < 0 ||
      layout.memory_space < 0) {
    return Invalid("has the layout %s, in which a number is out of range", layout.ToString());
  }
  return absl::OkStatus();
}

// Ops that hand values on, or update them in place, cannot round them, even where mixed float
// widths are allowed.
bool PassesValuesOn(Opcode opcode) {
  if (opcode == kMap || opcode == kDomain || opcode == kSetDimensionSize) return false;
  const OpCategory category = Info(opcode).category;
  return category == OpCategory::kStructure || category == OpCategory::kConstant ||
         category == OpCategory::kCall || opcode == kFusion || opcode == kDynamicUpdateSlice ||
         opcode == kCopyStart || opcode == kCopyDone || opcode == kSend || opcode == kRecvDone ||
         opcode == kScan;
}

absl::Status CheckShape(const HloInstruction& instruction, bool allow_mixed_float_widths) {
  const OpShapes op = OpShapes::Of(instruction, allow_mixed_float_widths);
  HLOSCOPE_ASSIGN_OR_RETURN(const Shape inferred, InferShape(op));
  const Shape& declared = instruction.shape();
  if (ShapesAgree(declared, inferred,
                  allow_mixed_float_widths && !PassesValuesOn(instruction.opcode()))) {
    return absl::OkStatus();
  }
  const absl::string_view source =
      instruction.opcode() == kConstant ? "its value" : "what it gives";
  if (declared.is_tuple() && inferred.is_tuple()) {
    return Invalid("is declared with the wrong shape\n%s",
                   Disagreement("the declared shape", declared, source, inferred));
  }
  std::string notes;
  for (const HloInstruction* operand : instruction.operands().subspan(0, 3)) {
    absl::StrAppend(&notes, "\n", operand->Ref(), " is ", Brief(operand->shape()));
  }
  return Invalid("is declared as %s, but gives %s%s", Brief(declared), Brief(inferred), notes);
}

void CheckOwnRules(const HloInstruction& instruction, ProblemList& problems) {
  const auto check = [&](const absl::Status& status) { problems.Check(instruction, status); };
  switch (instruction.opcode()) {
    case kParameter: {
      const size_t flags = instruction.attributes<ParameterAttributes>().replication.size();
      if (flags == 0 || flags == instruction.shape().LeafCount()) return;
      return check(Invalid("has %d replication flags for %s", flags, Brief(instruction.shape())));
    }
    case kWhile:
    case kConditional:
      check(CheckSameThread(instruction));
      return check(CheckSharedSharding(instruction));
    case kCall:
      return check(CheckComposite(instruction));
    case kReal:
    case kImag:
      if (IsFloat(instruction.shape().element_type())) return;
      return check(Invalid("needs floating-point or complex elements"));
    case kFusion:
      check(CheckSameThread(instruction));
      check(CheckAliasing(instruction, instruction.attributes<FusionAttributes>().aliasing));
      return CheckFusionBody(instruction, problems);
    case kCustomCall:
      return check(
          CheckAliasing(instruction, instruction.attributes<CustomCallAttributes>().aliasing));
    case kAsyncStart:
      check(CheckAsyncComputation(instruction));
      return check(CheckPairing(instruction));
    default:
      const bool communicates = Info(instruction.opcode()).category == OpCategory::kCommunication;
      if (communicates) check(CheckDevicesOfCollective(instruction));
      if (communicates || HasTrait(instruction.opcode(), OpcodeInfo::kAsyncPart)) {
        check(CheckPairing(instruction));
      }
  }
}

}  // namespace

absl::Status CheckWellFormed(const Shape& shape) {
  for (const Shape& element : shape.elements()) HLOSCOPE_RETURN_IF_ERROR(CheckWellFormed(element));
  for (const int64_t size : shape.dimensions()) {
    if (size < 0 && size != Shape::kUnbounded) {
      return Invalid("has a negative dimension in %s", Brief(shape));
    }
  }
  if (shape.is_array() && shape.ByteSize() == std::numeric_limits<int64_t>::max()) {
    return Invalid("has the shape %s, whose size does not fit in 64 bits", Brief(shape));
  }
  return shape.layout() ? CheckLayout(shape) : absl::OkStatus();
}

void CheckInstruction(const HloInstruction& instruction, bool allow_mixed_float_widths,
                      CheckedShapes& checked, ProblemList& problems) {
  const bool* could_mix = checked.Find(instruction);
  const bool is_repeat = could_mix != nullptr && *could_mix == allow_mixed_float_widths;
  const absl::Status well_formed =
      is_repeat ? absl::OkStatus() : CheckWellFormed(instruction.shape());
  problems.Check(instruction, well_formed);
  if (instruction.opcode() == kUnknown) {
    problems.Check(instruction, Invalid("has an opcode that hloscope does not know"));
    return;
  }
  const Annotations& annotations = instruction.annotations();
  for (const KeyValue& attribute : annotations.unknown) {
    problems.Check(instruction, Invalid("has the unknown attribute '%s'", attribute.key));
  }
  // An unknown attribute may name computations, which would throw the count of callees out.
  if (!is_repeat && (annotations.unknown.empty() || instruction.callees().empty())) {
    const absl::Status follows = CheckShape(instruction, allow_mixed_float_widths);
    problems.Check(instruction, follows);
    if (well_formed.ok() && follows.ok()) checked.Add(instruction, allow_mixed_float_widths);
  }
  CheckOwnRules(instruction, problems);
  if (annotations.sharding) {
    problems.Check(instruction, CheckSharding(instruction));
  }
}

}  // namespace hloscope::verifier
