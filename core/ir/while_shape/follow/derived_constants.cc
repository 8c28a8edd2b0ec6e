#include "core/ir/while_shape/follow/derived_constants.h"

#include <algorithm>
#include <utility>

#include <absl/algorithm/container.h>

#include "core/ir/flow/trip_count.h"

namespace hloscope::while_shape {
namespace {

constexpr int kMaxIndexSteps = 32;

class IndexTracer {
 public:
  IndexTracer(const CalledValue& op, const DimensionRelation& relation, ValueTracer& tracer,
              SearchedIndices& searched)
      : op_(op),
        relation_(relation),
        tracer_(tracer),
        searched_(searched),
        size_(relation.from[0].SizeIn(*op.part.instruction)),
        last_start_(size_ - relation.extent) {}

  IndexUses Trace() && {
    const int32_t operand = *relation_.start_operand;
    if (last_start_ > relation_.extent &&
        Note(op_, operand, last_start_, "the start of the last slice along")) {
      return std::move(uses_);
    }
    std::optional<CalledValue> value = op_.Operand(operand);
    SearchUsers(*value, last_start_, &IndexTracer::NoteBoundsChecks);
    for (int i = 0; i < kMaxIndexSteps && value && value->part.instruction != nullptr; ++i) {
      const CalledValue origin = tracer_.Origin(*std::move(value));
      value = StepBack(origin);
      if (!value && relation_.extent == 1)
        SearchUsers(origin, std::nullopt, &IndexTracer::NoteSuccessor);
    }
    return std::move(uses_);
  }

 private:
  using enum Opcode;

  bool Note(const CalledValue& user, int64_t operand, int64_t value, absl::string_view meaning) {
    const std::optional<double> constant = tracer_.UniformOf(user.Operand(operand));
    if (constant != static_cast<double>(value)) return false;
    uses_.constants.push_back({user, operand, *constant, 1, meaning});
    return true;
  }

  void SearchUsers(const CalledValue& index, std::optional<int64_t> last_start,
                   void (IndexTracer::*search)(const CalledValue&)) {
    const auto [found, is_new] =
        searched_.try_emplace({index.part, index.callers, size_, last_start});
    std::vector<ConstantUse>& constants = uses_.constants;
    if (is_new) {
      const int64_t earlier = std::ssize(constants);
      (this->*search)(index);
      found->second.assign(constants.begin() + earlier, constants.end());
    } else {
      constants.insert(constants.end(), found->second.begin(), found->second.end());
    }
  }

  // JAX fills what a gather reads out of bounds, by comparing the indices with the last start.
  void NoteBoundsChecks(const CalledValue& indices) {
    if (indices.part.instruction->shape().is_scalar()) return;
    for (const auto& [user, operand] : indices.part.instruction->uses()) {
      if (user->opcode() == kCompare && operand == 0 &&
          user->attributes<CompareAttributes>().direction == ComparisonDirection::kLe) {
        Note({{user}, indices.callers}, 1, last_start_, "the last valid index of");
      }
    }
  }

  std::optional<CalledValue> StepBack(const CalledValue& value) {
    const HloInstruction& maker = *value.part.instruction;
    if (KeepsElements(maker)) return value.Operand(0);
    switch (maker.opcode()) {
      case kParameter:
        NoteWalk(value);
        return std::nullopt;
      case kIota:
        NoteIota(value);
        return std::nullopt;
      case kSelect:
        return NoteWrap(value) || Is(tracer_.Origin(value.Operand(2)), kRemainder)
                   ? std::optional(value.Operand(2))
                   : std::nullopt;
      case kClamp:
        Note(value, 2, last_start_, "the last valid index of");
        return value.Operand(1);
      case kMinimum:
        for (const int64_t side : {0, 1}) {
          if (Note(value, side, last_start_, "the last valid index of")) {
            return value.Operand(1 - side);
          }
        }
        return std::nullopt;
      case kRemainder:
        NoteModulus(value);
        return std::nullopt;
      case kAdd:
      case kSubtract:
        return PastOffset(value);
      case kConcatenate:
        return ComponentOf(value);
      default:
        return std::nullopt;
    }
  }

  static bool Is(const CalledValue& value, Opcode opcode) {
    return value.part.instruction != nullptr && value.part.instruction->opcode() == opcode;
  }

  // JAX's `%` is a call, which guards against a divisor of 0 and then reads it three times.
  bool NoteModulus(const CalledValue& remainder) {
    constexpr absl::string_view kMeaning = "the size at which an index goes round along";
    CalledValue divisor = tracer_.ElementOrigin(remainder.Operand(1));
    if (Is(divisor, kSelect) && !remainder.callers.empty() &&
        remainder.callers.back()->opcode() == kCall) {
      const CalledValue call{{remainder.callers.back()},
                             {remainder.callers.begin(), remainder.callers.end() - 1}};
      divisor = tracer_.ElementOrigin(divisor.Operand(2));
      for (int64_t i = 0; i < call.part.instruction->operand_count(); ++i) {
        if (tracer_.ElementOrigin(call.Operand(i)).part == divisor.part) {
          return Note(call, i, size_, kMeaning);
        }
      }
    }
    return Note(remainder, 1, size_, kMeaning);
  }

  // (i + 1) % size, the next place in a ring buffer.
  void NoteSuccessor(const CalledValue& index) {
    constexpr int kMaxVisits = 128;
    if (index.part.instruction->opcode() == kConstant) return;
    std::vector<std::pair<CalledValue, bool>> pending = {{index, false}};
    for (int visits = 0; visits < kMaxVisits && !pending.empty(); ++visits) {
      const CalledValue value = std::move(pending.back().first);
      const bool has_stepped = pending.back().second;
      pending.pop_back();
      const auto follow = [&](const Hop& hop) {
        const Op caller = hop.invocation.caller;
        if (hop.part.instruction->opcode() == kWhile || (caller && !IsPlainCall(*caller))) return;
        Instructions& callers =
            pending.emplace_back(CalledValue{hop.part, value.callers}, has_stepped).first.callers;
        if (hop.kind == Hop::Kind::kIntoCallee) callers.push_back(caller);
        if (hop.kind == Hop::Kind::kOutToCaller) callers.pop_back();
      };
      ForEachDestination(value.part, follow,
                         Invocation{value.callers.empty() ? nullptr : value.callers.back()});
      if (!value.part.index.empty()) continue;
      for (const auto& [op, operand] : value.part.instruction->uses()) {
        const CalledValue user{{op}, value.callers};
        const bool steps = !has_stepped && op->opcode() == kAdd && op->operand_count() == 2 &&
                           tracer_.UniformOf(user.Operand(1 - operand)) == 1;
        if (steps || KeepsElements(*op)) {
          pending.emplace_back(user, has_stepped || steps);
        } else if (has_stepped && operand == 0 && Is(user, kRemainder) && NoteModulus(user)) {
          uses_.constants.back().is_guess = true;
        }
      }
    }
  }

  // select(i < 0, i + size, i)
  bool NoteWrap(const CalledValue& select) {
    const CalledValue sum = tracer_.Origin(select.Operand(1));
    if (!Is(sum, kAdd)) return false;
    const ValuePart index = tracer_.Origin(select.Operand(2)).part;
    for (const int64_t side : {0, 1}) {
      if (tracer_.Origin(sum.Operand(side)).part == index) {
        return Note(sum, 1 - side, size_, "what a negative index wraps by along");
      }
    }
    return false;
  }

  std::optional<CalledValue> PastOffset(const CalledValue& value) {
    const bool subtracts = value.part.instruction->opcode() == kSubtract;
    for (const int64_t side : {1, 0}) {
      const std::optional<int64_t> amount = tracer_.ConstantOf(value.Operand(side));
      if (!amount || *amount < -size_ || *amount > size_) continue;
      offset_ += sign_ * (subtracts && side == 1 ? -*amount : *amount);
      if (subtracts && side == 0) {
        sign_ = -sign_;
        if (*amount >= size_ - 1)
          Note(value, 0, *amount, "the end that an index counts back from along");
      }
      return value.Operand(1 - side);
    }
    return std::nullopt;
  }

  // Index vectors that are put together from one array for each dimension.
  std::optional<CalledValue> ComponentOf(const CalledValue& vectors) const {
    const Attributes& attributes = op_.part.instruction->attributes();
    const auto* gather = attributes.get_if<GatherAttributes>();
    const auto* scatter = attributes.get_if<ScatterAttributes>();
    if (gather == nullptr && scatter == nullptr) return std::nullopt;
    const Dims& map = gather ? gather->start_index_map : scatter->scatter_dims_to_operand_dims;
    if (std::ssize(map) != vectors.part.instruction->operand_count()) return std::nullopt;
    return vectors.Operand(absl::c_find(map, relation_.position) - map.begin());
  }

  // The operand of the loop's first tuple that a slot starts from.
  std::optional<ConstantUse> StartOf(const CalledValue& loop, const ShapeIndex& slot,
                                     int64_t step) {
    const CalledValue first = loop.Operand(0);
    if (first.part.instruction->opcode() != kTuple || slot.size() != 1) return std::nullopt;
    const std::optional<int64_t> start = tracer_.ConstantOf(first.Operand(slot[0]));
    if (!start) return std::nullopt;
    return ConstantUse{first, slot[0], static_cast<double>(*start), -static_cast<double>(step),
                       "where a loop starts to count down along"};
  }

  void NoteIota(const CalledValue& value) {
    const HloInstruction& iota = *value.part.instruction;
    const int64_t along = iota.attributes<IotaAttributes>().dimension;
    if (relation_.extent == 1 && size_ > 1 && sign_ == 1 && offset_ == 0 && along >= 0 &&
        along < iota.shape().rank() && iota.shape().dimension(along) == size_) {
      uses_.iota = value;
    }
  }

  void NoteWalk(const CalledValue& counter) {
    if (relation_.extent != 1 || counter.callers.empty()) return;
    const CalledValue loop{{counter.callers.back()},
                           Instructions(counter.callers.begin(), counter.callers.end() - 1)};
    const HloInstruction& instruction = *loop.part.instruction;
    if (!IsWellFormedLoop(instruction)) return;
    const ShapeIndex& slot = counter.part.index;
    const std::optional<int64_t> step = tracer_.StepOf(instruction, slot);
    const std::optional<int64_t> start =
        tracer_.ConstantOf({{instruction.operand(0), slot}, loop.callers});
    const std::optional<CounterTest> test = FindLoopTests(loop, tracer_).first_to_fail;
    if (!step || (*step != 1 && *step != -1) || !start || *start < -size_ || *start > size_ ||
        !test || test->trips < size_ - 1 || test->trips > size_) {
      return;
    }
    const int64_t first = sign_ * *start + offset_;
    if (std::max(first, first + sign_ * *step * (test->trips - 1)) != size_ - 1) return;

    const std::optional<int64_t> tested_step = tracer_.StepOf(instruction, test->slot);
    const std::optional<int64_t> limit = tracer_.ConstantOf(test->compare.Operand(test->limit));
    if (!tested_step || !limit) return;
    std::vector<std::optional<ConstantUse>> needed;
    if (*step < 0) needed.push_back(StartOf(loop, slot, *step));
    needed.push_back(
        *tested_step < 0
            ? StartOf(loop, test->slot, *tested_step)
            : ConstantUse{test->compare, test->limit, static_cast<double>(*limit),
                          static_cast<double>(*tested_step),
                          "the bound of a loop that takes one trip for each element along"});
    if (!absl::c_all_of(needed, [](const auto& each) { return each.has_value(); })) return;
    for (const std::optional<ConstantUse>& each : needed) uses_.constants.push_back(*each);
    uses_.walk = {loop, test->trips};
  }

  const CalledValue& op_;
  const DimensionRelation& relation_;
  ValueTracer& tracer_;
  SearchedIndices& searched_;
  const int64_t size_;
  const int64_t last_start_;
  // The index is `sign_` times the value that has been reached, plus `offset_`.
  int64_t sign_ = 1;
  int64_t offset_ = 0;
  IndexUses uses_;
};

}  // namespace

IndexUses TraceIndex(const CalledValue& op, const DimensionRelation& relation, ValueTracer& tracer,
                     SearchedIndices& searched) {
  return relation.start_operand ? IndexTracer(op, relation, tracer, searched).Trace() : IndexUses();
}

}  // namespace hloscope::while_shape
