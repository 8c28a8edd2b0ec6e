#include <limits>
#include <string>
#include <vector>

#include <absl/algorithm/container.h>
#include <absl/strings/numbers.h>
#include <absl/strings/str_cat.h>

#include "core/base/status_macros.h"
#include "core/base/wording.h"
#include "core/ir/flow/value_flow.h"
#include "core/ir/inference/shape_agreement.h"
#include "core/ir/inference/shape_inference.h"
#include "core/ir/verifier/problem_list.h"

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

// Ops that hand values on cannot round them, even where mixed float widths are allowed.
bool PassesValuesOn(Opcode opcode) {
  const OpCategory category = Info(opcode).category;
  return category == OpCategory::kStructure || category == OpCategory::kConstant ||
         (category == OpCategory::kCall && opcode != kMap);
}

absl::Status CheckShape(const HloInstruction& instruction, bool allow_mixed_float_widths) {
  OpShapes op = OpShapes::Of(instruction);
  op.allow_mixed_float_widths = allow_mixed_float_widths;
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

absl::Status CheckDevices(const Sharding& sharding) {
  for (const Sharding& leaf : sharding.leaves) HLOSCOPE_RETURN_IF_ERROR(CheckDevices(leaf));
  std::vector<int64_t> devices = sharding.tiles.devices;
  absl::c_sort(devices);
  const auto repeat = absl::c_adjacent_find(devices);
  return repeat == devices.end() ? absl::OkStatus()
                                 : Invalid("has device %d twice in its sharding", *repeat);
}

absl::Status CheckSharding(const HloInstruction& instruction) {
  const Sharding& sharding = *instruction.annotations().sharding;
  const Shape& shape = instruction.shape();
  if (sharding.Fits(shape)) return CheckDevices(sharding);
  // An outfeed's may describe its data as well as its token.
  if (instruction.opcode() == kOutfeed && instruction.operand_count() > 0 &&
      sharding.Fits(Shape::Tuple({instruction.operand(0)->shape(), shape}))) {
    return CheckDevices(sharding);
  }
  if (sharding.kind == Sharding::Kind::kTuple && sharding.leaves.size() != shape.LeafCount()) {
    return Invalid("has %s for the %s of %s", Count(std::ssize(sharding.leaves), "sharding"),
                   Count(shape.LeafCount(), "array"), Brief(shape));
  }
  return Invalid("has a sharding for another rank than that of %s", Brief(shape));
}

absl::Status CheckAliasing(const HloInstruction& instruction,
                           absl::Span<const OutputOperandAlias> aliases) {
  for (const OutputOperandAlias& alias : aliases) {
    if (alias.operand < 0 || alias.operand >= instruction.operand_count() ||
        !instruction.operand(alias.operand)->shape().HasSubshape(alias.operand_index) ||
        !instruction.shape().HasSubshape(alias.output_index)) {
      return Invalid("aliases output %s to %s of operand %d, and one of the two does not exist",
                     Braced(alias.output_index), Braced(alias.operand_index), alias.operand);
    }
    const HloInstruction& operand = *instruction.operand(alias.operand);
    const Shape& input = operand.shape().Subshape(alias.operand_index);
    const Shape& output = instruction.shape().Subshape(alias.output_index);
    // Pinning an array in a buffer, or taking it out, aliases the two.
    if (input.is_buffer() || output.is_buffer() || ShapesAgree(input, output)) continue;
    const bool differ_in_size = input.ByteSize() != output.ByteSize();
    if (differ_in_size || instruction.opcode() == kCustomCall) {
      return Invalid("aliases values of different %s\n%s", differ_in_size ? "sizes" : "shapes",
                     Disagreement("the output", output, operand.Ref(), input));
    }
  }
  return absl::OkStatus();
}

struct AsyncPair {
  Opcode start;
  Opcode done;
};
constexpr AsyncPair kAsyncPairs[] = {
    {kCopyStart, kCopyDone},
    {kAllReduceStart, kAllReduceDone},
    {kAllGatherStart, kAllGatherDone},
    {kCollectivePermuteStart, kCollectivePermuteDone},
    {kAsyncStart, kAsyncDone},
    {kAsyncStart, kAsyncUpdate},
    {kSend, kSendDone},
    {kRecv, kRecvDone},
};

// A pipelined loop starts an operation in one trip and finishes it in the next, so its state may
// travel through tuples and loops.
bool CarriesState(const HloInstruction& instruction) {
  return HasTrait(instruction.opcode(), OpcodeInfo::kCarriesState);
}

absl::Status CheckPairing(const HloInstruction& instruction) {
  for (const auto [start, done] : kAsyncPairs) {
    if (instruction.opcode() == done && instruction.operand_count() > 0) {
      const HloInstruction& state = *instruction.operand(0);
      if (state.opcode() != start && !CarriesState(state)) {
        return Invalid("must wait for a %s, but %s is a %s", Spelling(start), state.Ref(),
                       state.opcode_spelling());
      }
      const auto* ours = instruction.attributes().get_if<TransferAttributes>();
      if (ours != nullptr && state.opcode() == start &&
          ours->channel_id != state.attributes<TransferAttributes>().channel_id) {
        return Invalid("has another channel_id than %s", state.Ref());
      }
      return absl::OkStatus();
    }
    if (instruction.opcode() == start) {
      const auto finishes = absl::c_count_if(
          instruction.uses(), [&](const auto& use) { return use.user->opcode() == done; });
      const bool travels = instruction.is_root() ||
                           absl::c_any_of(instruction.uses(),
                                          [](const auto& use) { return CarriesState(*use.user); });
      if (finishes == 1 || (finishes == 0 && travels)) return absl::OkStatus();
      return Invalid("needs one %s, but has %d", Spelling(done), finishes);
    }
  }
  return absl::OkStatus();
}

// Tiles can be spelt in several ways, so only what no spelling hides is compared.
bool AreOneSharding(const Sharding& a, const Sharding& b) {
  if (a.kind == Sharding::Kind::kTuple && b.kind == a.kind)
    return absl::c_equal(a.leaves, b.leaves, AreOneSharding);
  const auto is_plain = [](const Sharding& each) {
    return each.kind == Sharding::Kind::kReplicated || each.kind == Sharding::Kind::kMaximal;
  };
  if (is_plain(a) && is_plain(b)) return a.kind == b.kind && a.device == b.device;
  if (a.kind != Sharding::Kind::kTiled || b.kind != a.kind) return true;
  return a.tiles.dimensions.size() != b.tiles.dimensions.size() ||
         a.tiles.dimensions == b.tiles.dimensions;
}

// The loop, its body's parameter and root and its condition's parameter are one value.
absl::Status CheckLoopShardings(const HloInstruction& loop) {
  if (!IsWellFormedLoop(loop)) return absl::OkStatus();
  const HloInstruction* first = nullptr;
  for (const HloInstruction* each :
       {&loop, loop.while_body()->root(), loop.while_body()->parameter(0),
        loop.while_condition()->parameter(0)}) {
    if (!each->annotations().sharding) continue;
    if (first == nullptr) first = each;
    if (!AreOneSharding(*first->annotations().sharding, *each->annotations().sharding)) {
      return Invalid("has one sharding at %s and another at %s", first->Ref(), each->Ref());
    }
  }
  return absl::OkStatus();
}

absl::Status CheckComposite(const HloInstruction& call) {
  if (!call.attributes<CallAttributes>().is_composite) return absl::OkStatus();
  bool has_name = false;
  for (const auto& [key, value] : call.annotations().frontend_attributes) {
    has_name |= key == "composite.name" && !value.empty();
    if (int64_t version = 0;
        key == "composite.version" && (!absl::SimpleAtoi(value, &version) || version < 0)) {
      return Invalid("has a composite.version that is not a number from 0 up");
    }
  }
  return has_name ? absl::OkStatus()
                  : Invalid("is a composite, which needs the frontend attribute composite.name");
}

absl::Status CheckOwnRules(const HloInstruction& instruction) {
  switch (instruction.opcode()) {
    case kParameter: {
      const size_t flags = instruction.attributes<ParameterAttributes>().replication.size();
      if (flags == 0 || flags == instruction.shape().LeafCount()) return absl::OkStatus();
      return Invalid("has %d replication flags for %s", flags, Brief(instruction.shape()));
    }
    case kWhile:
      return CheckLoopShardings(instruction);
    case kCall:
      return CheckComposite(instruction);
    case kReal:
    case kImag: {
      const ElementType type = instruction.shape().element_type();
      return IsFloat(type) ? absl::OkStatus() : Invalid("needs floating-point or complex elements");
    }
    case kFusion:
      return CheckAliasing(instruction, instruction.attributes<FusionAttributes>().aliasing);
    case kCustomCall:
      return CheckAliasing(instruction, instruction.attributes<CustomCallAttributes>().aliasing);
    default:
      return CheckPairing(instruction);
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
  const bool is_repeat = checked.HasOneLike(instruction, allow_mixed_float_widths);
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
  problems.Check(instruction, CheckOwnRules(instruction));
  if (annotations.sharding) {
    problems.Check(instruction, CheckSharding(instruction));
  }
}

}  // namespace hloscope::verifier
