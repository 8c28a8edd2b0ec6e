#include "core/ir/storage/traffic.h"

#include <algorithm>
#include <optional>
#include <ranges>
#include <utility>

#include <absl/container/flat_hash_map.h>
#include <absl/container/flat_hash_set.h>

#include "core/ir/library/library_call.h"
#include "core/ir/storage/in_place.h"
#include "core/ir/storage/sizes.h"

namespace hloscope {
namespace {

using enum Opcode;

double DataOf(const HloInstruction* op) {
  const int64_t scratch = HasScratch(*op) ? DataBytes(op->shape().elements().back()) : 0;
  return static_cast<double>(DataBytes(op->shape()) - scratch);
}

double DataOf(InstructionSpan ops) {
  double bytes = 0;
  for (const Op op : ops) bytes += DataOf(op);
  return bytes;
}

bool TakesPartOf(const HloInstruction& op, int64_t operand) {
  return operand == 0 &&
         (op.opcode() == kSlice || op.opcode() == kDynamicSlice || op.opcode() == kGather);
}

// Whether each element of its result needs one element of an operand, which no other needs.
bool GoesElementByElement(const HloInstruction& op) {
  const bool reorders = Info(op.opcode()).category == OpCategory::kMovement &&
                        op.operand_count() == 1 &&
                        op.operand(0)->shape().element_count() == op.shape().element_count();
  return reorders || IsElementwise(op.opcode()) || op.opcode() == kBitcast ||
         op.opcode() == kBitcastConvert || op.opcode() == kCopy;
}

// Whether the layouts of a transpose undo it.
bool MovesNothing(const HloInstruction& transpose) {
  const Dims order = transpose.shape().LayoutOrDefault().minor_to_major;
  return SelectDims(transpose.dimensions(), order) ==
         transpose.operand(0)->shape().LayoutOrDefault().minor_to_major;
}

// The share of its target that an update in place changes.
double ShareUpdated(const HloInstruction& update) {
  if (update.operand_count() < 2) return 1;
  const double whole = std::max(DataOf(update.operand(0)), 1.0);
  if (update.opcode() == kDynamicUpdateSlice) return DataOf(update.operand(1)) / whole;
  if (update.opcode() != kScatter) return 1;
  return std::min(DataOf(update.operand(update.operand_count() / 2 + 1)) / whole, 1.0);
}

// Of a fusion's body. Only its parameters and results are in memory, and of those only the parts
// that something needs are touched.
class FusedTraffic {
 public:
  explicit FusedTraffic(const HloInstruction& fusion) : body_(*fusion.callee()) {
    fusion.shape().ForEachLeaf([&](const ShapeIndex& index, const Shape& array) {
      const bool is_in_place =
          body_.root()->shape().HasSubshape(index) && WrittenOver({&fusion, index}).has_value();
      const double share = is_in_place ? NoteUpdates({body_.root(), index}) : 1;
      bytes_ += share * static_cast<double>(DataBytes(array));
    });
    for (const Op op : std::views::reverse(body_.instructions())) {
      const double share = shares_[op] = ShareNeeded(*op);
      if (op->opcode() == kParameter) bytes_ += share * DataOf(op);
    }
  }

  double bytes() const { return bytes_; }

 private:
  // Goes back from a result to the parameter that it is written over. Gives the share written.
  double NoteUpdates(ValuePart part) {
    double share = 0;
    while (true) {
      if (std::optional<ValuePart> source = RenamedFrom(part)) {
        if (part.instruction->opcode() == kBitcast) in_place_.insert(part.instruction);
        part = *std::move(source);
      } else if (std::optional<ValuePart> target = WrittenOver(part)) {
        in_place_.insert(part.instruction);
        share += ShareUpdated(*part.instruction);
        part = *std::move(target);
      } else {
        return part.instruction->opcode() == kParameter ? std::min(share, 1.0) : 1;
      }
    }
  }

  // Its users' shares are known by now.
  double ShareNeeded(const HloInstruction& op) {
    if (op.is_root()) return in_place_.contains(&op) ? 0 : 1;
    double share = 0;
    for (const auto& [user, operand] : op.uses()) {
      if (user->opcode() == kTuple && in_place_.contains(&op)) continue;
      if (operand == 0 && user->opcode() != kBitcast && in_place_.contains(user)) {
        share += shares_[user] + (user->opcode() == kDynamicUpdateSlice ? 0 : ShareUpdated(*user));
      } else if (TakesPartOf(*user, operand) || user->opcode() == kGetTupleElement) {
        share += shares_[user] * DataOf(user) / std::max(DataOf(&op), 1.0);
      } else {
        const bool is_spread = op.shape().is_scalar() && !user->shape().is_scalar();
        share += GoesElementByElement(*user) && !is_spread ? shares_[user] : 1;
      }
    }
    return std::min(share, 1.0);
  }

  const HloComputation& body_;
  absl::flat_hash_set<Op> in_place_;  // Updates, and the bitcasts among them.
  absl::flat_hash_map<Op, double> shares_;
  double bytes_ = 0;
};

}  // namespace

double BytesTouched(const HloInstruction& op) {
  if (op.opcode() == kTuple) return static_cast<double>(BlockBytes(op.shape()));
  // A dynamic size has its price when the array is padded and masked for it.
  if (op.opcode() == kSetDimensionSize || op.opcode() == kGetDimensionSize) {
    return DataOf(&op) + DataOf(op.operands());
  }
  if (Info(op.opcode()).category == OpCategory::kStructure || op.opcode() == kParameter ||
      op.opcode() == kConstant || HasTrait(op.opcode(), OpcodeInfo::kWaits)) {
    return 0;
  }
  const InstructionSpan operands = op.operands();
  if (TakesPartOf(op, 0)) return 2 * DataOf(&op) + DataOf(operands.subspan(1, 1));
  switch (op.opcode()) {
    case kDynamicUpdateSlice:
      return 2 * DataOf(op.operand(1)) + DataOf(operands.subspan(2, 1));
    case kScatter: {  // Reads the updates, and reads and writes the places that they go to.
      const size_t arrays = operands.size() / 2;
      return DataOf(operands[arrays]) + 3 * DataOf(operands.subspan(arrays + 1));
    }
    case kCholesky:  // Both touch one triangle.
      return DataOf(&op);
    case kTriangularSolve:
      return DataOf(op.operand(0)) / 2 + 2 * DataOf(&op);
    case kTranspose:
      return MovesNothing(op) ? 0 : 2 * DataOf(&op);
    case kFusion:
      return FusedTraffic(op).bytes();
    case kCopyStart:  // These three also hold their operands, without touching them again.
    case kAllGatherStart:
    case kCollectivePermuteStart:
      return std::max(DataOf(&op), DataOf(operands));
    default:
      return DataOf(&op) + DataOf(operands);
  }
}

}  // namespace hloscope
