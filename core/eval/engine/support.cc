#include "core/eval/engine/support.h"

#include <optional>

#include <absl/algorithm/container.h>
#include <absl/strings/escaping.h>
#include <absl/strings/str_cat.h>

#include "core/ir/library/library_call.h"
#include "core/ir/module.h"
#include "core/ir/op/custom_calls.h"
#include "core/ir/shape/tiling.h"

namespace hloscope::eval {
namespace {

absl::Status CheckCustomCall(const HloInstruction& call) {
  if (FitsItsTarget(call)) return absl::OkStatus();
  const std::string name =
      absl::StrCat("custom call \"",
                   absl::Utf8SafeCEscape(call.attributes<CustomCallAttributes>().target), "\"");
  if (FindCustomCall(call) == nullptr || IsCustomCall(call, CustomCall::kNoResult)) {
    return Refusal(call, absl::StrCat("the code of ", name, " is not in the module"));
  }
  if (IsCustomCall(call, CustomCall::kLibrary)) {
    return Refusal(call, absl::StrCat(name, " ", ReadLibraryCall(call).status().message()));
  }
  return Refusal(call, absl::StrCat(name, " cannot make ", call.shape().ToString(), " from ",
                                    Shape::Tuple(call.OperandShapes()).ToString()));
}

// Whether it combines two elements of a type that the operands can be converted to without harm.
bool ReducerFits(const HloInstruction& collective) {
  const auto [takes, gives] = collective.callee()->Signature();
  const auto fits = [&](const HloInstruction* operand) {
    const ElementType type = operand->shape().element_type();
    return type == gives.element_type() || (IsFloat(type) && IsFloat(gives.element_type()));
  };
  return gives.is_scalar() && takes.size() == 2 && Compatible(takes[0], gives) &&
         Compatible(takes[1], gives) && absl::c_all_of(collective.operands(), fits);
}

absl::Status CheckBitcast(const HloInstruction& bitcast) {
  const Shape& from = bitcast.operand(0)->shape();
  const Shape& to = bitcast.shape();
  if (!from.is_array() || !to.is_array()) return Refusal(bitcast, "only arrays can be bitcast");
  const std::optional<Tiling> source = Tiling::Of(from);
  const std::optional<Tiling> target = Tiling::Of(to);
  if (!source || !target) return Refusal(bitcast, "a layout has a tile of an impossible size");
  const bool same_elements =
      ByteWidth(from.element_type()) == ByteWidth(to.element_type()) &&
      (source->padded_count == target->padded_count || source->used_count == target->used_count);
  const bool same_bits = __int128_t{source->padded_count} * BitWidth(from.element_type()) ==
                         __int128_t{target->padded_count} * BitWidth(to.element_type());
  if (same_elements || same_bits) return absl::OkStatus();
  return Refusal(bitcast, absl::StrCat(from.ToString(), " and ", to.ToString(), " differ in size"));
}

// Where float widths may be mixed, a reducer may give another type than it takes, and a comparator
// may take two. The kernels keep one array for both.
bool FunctionsKeepTheirTypes(const HloInstruction& instruction) {
  for (const HloComputation* function : instruction.callees()) {
    const auto [takes, gives] = function->Signature();
    const bool compares = instruction.opcode() == Opcode::kSort ||
                          (instruction.opcode() == Opcode::kSelectAndScatter &&
                           gives.element_type() == ElementType::kPred);
    for (size_t i = 0; i < takes.size() / 2; ++i) {
      const bool keeps = compares
                             ? Compatible(takes[2 * i], takes[2 * i + 1])
                             : Compatible(takes[i], gives.is_tuple() ? gives.element(i) : gives);
      if (!keeps) return false;
    }
  }
  return true;
}

Kernel CustomCallKernel(const HloInstruction& call) {
  switch (FindCustomCall(call)->meaning) {
    case CustomCall::kMarker:
    case CustomCall::kToParts:
    case CustomCall::kToWhole:
    case CustomCall::kPin:
    case CustomCall::kSetBound:
      return call.operand_count() == 1 ? FirstOperand : AllOperands;
    case CustomCall::kNoResult:
    case CustomCall::kAllocate:
      return ZerosOrToken;
    case CustomCall::kTopK:
      return TopK;
    case CustomCall::kLibrary:
      return ReadLibraryCall(call)->solver ? Solver : nullptr;
    case CustomCall::kPadToStatic:
    case CustomCall::kSliceToDynamic:
      break;
  }
  return nullptr;
}

}  // namespace

absl::Status Refusal(const HloInstruction& instruction, absl::string_view why) {
  return absl::UnimplementedError(absl::StrCat("cannot evaluate ", instruction.Ref(), ": ", why));
}

absl::Status CheckSupported(const HloInstruction& instruction) {
  if (instruction.shape().IsUnbounded()) {
    return Refusal(instruction, absl::StrCat(instruction.shape().ToString(), " has no bound"));
  }
  if (AppliesToElements(instruction.opcode()) && instruction.opcode() != Opcode::kMap &&
      !FunctionsKeepTheirTypes(instruction)) {
    return Refusal(
        instruction,
        "its computation takes a value in one float width and gives or compares it in another");
  }
  if (IsCollective(instruction.opcode()) && !instruction.callees().empty() &&
      !ReducerFits(instruction)) {
    return Refusal(instruction, "its computation does not combine two elements of its operands");
  }
  switch (instruction.opcode()) {
    case Opcode::kUnknown:
      return Refusal(instruction, absl::StrCat(instruction.opcode_spelling(), " is an unknown op"));
    case Opcode::kSend:
    case Opcode::kSendDone:
    case Opcode::kRecv:
    case Opcode::kRecvDone:
      if (!instruction.attributes<TransferAttributes>().is_host_transfer) break;
      [[fallthrough]];
    case Opcode::kInfeed:
    case Opcode::kOutfeed:
      return Refusal(instruction, absl::StrCat(instruction.opcode_spelling(), " needs a host"));
    case Opcode::kCollectivePermute:
    case Opcode::kCollectivePermuteStart:
      if (instruction.attributes<CollectivePermuteAttributes>().slice_sizes.empty()) break;
      return Refusal(instruction, "a permute of slices in place is not supported");
    case Opcode::kCustomCall:
      return CheckCustomCall(instruction);
    case Opcode::kConvolution:
      if (instruction.operand_count() == 2 && instruction.operand(1)->shape().is_array()) break;
      return Refusal(instruction, "sparse convolutions are not supported");
    case Opcode::kAsyncStart:
      if (instruction.operand_count() == instruction.callee()->parameter_count()) break;
      return Refusal(instruction, "some of its operands arrive after it starts");
    case Opcode::kBitcast:
      return CheckBitcast(instruction);
    default:
      break;
  }
  return absl::OkStatus();
}

Kernel KernelFor(const HloInstruction& instruction) {
  // clang-format off
  switch (instruction.opcode()) {
    case Opcode::kBatchNormGrad:      return BatchNormGrad;
    case Opcode::kBatchNormInference: return BatchNormInference;
    case Opcode::kBatchNormTraining:  return BatchNormTraining;
    case Opcode::kBitcast:            return Bitcast;
    case Opcode::kBitcastConvert:     return BitcastConvert;
    case Opcode::kBroadcast:          return Broadcast;
    case Opcode::kCholesky:           return Cholesky;
    case Opcode::kConcatenate:        return Concatenate;
    case Opcode::kConvolution:        return Convolution;
    case Opcode::kCopyStart:          return CopyStart;
    case Opcode::kCustomCall:         return CustomCallKernel(instruction);
    case Opcode::kDot:                return Dot;
    case Opcode::kDynamicSlice:       return DynamicSlice;
    case Opcode::kDynamicUpdateSlice: return DynamicUpdateSlice;
    case Opcode::kFft:                return Fft;
    case Opcode::kGather:             return Gather;
    case Opcode::kIota:               return Iota;
    case Opcode::kMap:                return Map;
    case Opcode::kPad:                return Pad;
    case Opcode::kRaggedDot:          return RaggedDot;
    case Opcode::kReduce:             return Reduce;
    case Opcode::kReduceWindow:       return ReduceWindow;
    case Opcode::kReshape:            return Reshape;
    case Opcode::kReverse:            return Reverse;
    case Opcode::kRngBitGenerator:    return RngBitGenerator;
    case Opcode::kScaledDot:          return ScaledDot;
    case Opcode::kScatter:            return Scatter;
    case Opcode::kSelectAndScatter:   return SelectAndScatter;
    case Opcode::kSlice:              return Slice;
    case Opcode::kSort:               return Sort;
    case Opcode::kTopK:               return TopK;
    case Opcode::kTranspose:          return Transpose;
    case Opcode::kTriangularSolve:    return TriangularSolve;
    case Opcode::kTuple:              return AllOperands;

    case Opcode::kAddDependency:
    case Opcode::kAllReduceDone:
    case Opcode::kAsyncUpdate:
    case Opcode::kCopy:
    case Opcode::kDomain:
    case Opcode::kGetTupleElement:  // The plan has taken the tuple apart.
    case Opcode::kOptimizationBarrier:
      return FirstOperand;
    case Opcode::kAfterAll:
    case Opcode::kPartitionId:
    case Opcode::kReplicaId:
    case Opcode::kSendDone:
      return ZerosOrToken;
    case Opcode::kAllGatherDone:
    case Opcode::kAsyncDone:
    case Opcode::kCollectivePermuteDone:
    case Opcode::kCopyDone:
      return FinishTransfer;
    default:
      return nullptr;
  }
  // clang-format on
}

}  // namespace hloscope::eval
