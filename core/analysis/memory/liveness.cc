#include "core/analysis/memory/liveness.h"

#include <algorithm>
#include <optional>
#include <utility>

#include <absl/container/flat_hash_set.h>
#include <absl/functional/function_ref.h>
#include <absl/types/span.h>

#include "core/analysis/cost.h"
#include "core/ir/storage/in_place.h"

namespace hloscope {
namespace {

using enum Opcode;

// Values are known by their index. That of a tuple's table leads to those of its elements.
using ValueId = int32_t;
constexpr ValueId kNoValue = -1;

// Calls that share computations can multiply without end.
constexpr size_t kMostExtraSteps = 1'000'000;

class LivenessFinder {
 public:
  explicit LivenessFinder(const HloModule& module)
      : module_(module), results_(module.instruction_id_limit(), kNoValue) {}

  Liveness Find() && {
    const HloComputation& entry = *module_.entry();
    std::vector<ValueId> arguments;
    for (const Op parameter : entry.parameters()) {
      arguments.push_back(Define({parameter}, 0));
      ForEachWithin(arguments.back(), [&](ValueId id) { At(id).is_argument = true; });
    }
    const ValueId result = Run(entry, arguments);
    const int32_t end = now() - 1;
    ForEachWithin(result, [&](ValueId id) { At(id).is_result = true; });
    KeepUntil(result, end);
    KeepArguments(arguments, result, end);
    for (const Pending& pending : pending_) {
      for (ValueId id = pending.begin; id < pending.end; ++id) Use(id, At(pending.table).last);
    }
    ShareBuffers();
    return std::move(found_);
  }

 private:
  // The values of an asynchronous computation, which last while anything waits for its start.
  struct Pending {
    ValueId table, begin, end;
  };
  // `next` takes the memory of `old`, at `step`.
  struct Takeover {
    ValueId old, next;
    int32_t step;
  };
  struct Links {
    int32_t first_element = 0;  // In elements_.
    int32_t element_count = 0;
    bool is_taken = false;
  };

  Liveness::Value& At(ValueId id) { return found_.values[id]; }
  int32_t now() const { return static_cast<int32_t>(found_.steps.size()); }
  ValueId ResultOf(Op op) const { return op != nullptr ? results_[ToIndex(op->id())] : kNoValue; }

  ValueId Element(ValueId id, DimSpan index) const {
    for (const int64_t i : index) {
      if (id == kNoValue || i < 0 || i >= links_[id].element_count) return kNoValue;
      id = elements_[links_[id].first_element + i];
    }
    return id;
  }
  ValueId ValueOf(const std::optional<ValuePart>& part) const {
    return part ? Element(ResultOf(part->instruction), part->index) : kNoValue;
  }

  // It goes by the shape that defined each value, so even an invalid module takes no longer.
  void ForEachWithin(ValueId id, absl::FunctionRef<void(ValueId)> visit) {
    if (id == kNoValue) return;
    visit(id);
    for (int64_t i = 0; i < links_[id].element_count; ++i) ForEachWithin(Element(id, {i}), visit);
  }
  void ForEachPair(ValueId a, ValueId b, absl::FunctionRef<void(ValueId, ValueId)> visit) {
    if (a == kNoValue || b == kNoValue) return;
    visit(a, b);
    for (int64_t i = 0; i < links_[a].element_count; ++i) {
      ForEachPair(Element(a, {i}), Element(b, {i}), visit);
    }
  }

  void Use(ValueId id, int32_t step) {
    if (id != kNoValue) At(id).last = std::max(At(id).last, step);
  }
  void KeepUntil(ValueId id, int32_t step) {
    ForEachWithin(id, [&](ValueId each) { Use(each, step); });
  }

  // Whether the value can stand for the part: any array for another, or a tuple for its like.
  bool Fits(ValueId id, const Shape& shape) {
    if (id == kNoValue) return false;
    const Shape& own = At(id).part.shape();
    return shape.is_tuple() ? own.hash() == shape.hash() : !own.is_tuple();
  }

  // The value that `part` is: a new one, unless its instruction only renames another.
  ValueId Define(const ValuePart& part, int32_t step, ValueId callee_result = kNoValue) {
    const Shape& shape = part.shape();
    const bool is_callee_result = part.instruction->opcode() == kAsyncStart
                                      ? part.index == ShapeIndex{1}
                                      : part.index.empty();
    const ValueId same =
        is_callee_result && callee_result != kNoValue ? callee_result : ValueOf(RenamedFrom(part));
    if (Fits(same, shape)) return same;
    const auto id = static_cast<ValueId>(found_.values.size());
    const Op call = call_ && call_->callee() == part.instruction->parent() ? call_ : nullptr;
    found_.values.push_back(
        {.part = part, .call = call, .first = step, .last = step, .buffer = id});
    const auto count = static_cast<int32_t>(shape.is_tuple() ? shape.tuple_size() : 0);
    const auto first_element = static_cast<int32_t>(elements_.size());
    links_.push_back({first_element, count});
    elements_.resize(elements_.size() + count);
    if (const ValueId old = ValueOf(WrittenOver(part)); old != kNoValue) {
      takeovers_.push_back({old, id, step});
    }
    ValuePart element = part;
    element.index.push_back(0);
    for (int32_t i = 0; i < count; ++i) {
      element.index.back() = i;
      const ValueId defined = Define(element, step, callee_result);
      elements_[first_element + i] = defined;
    }
    return id;
  }

  ValueId DefineCarried(Op op) {
    const ValueId id = Define({op}, now());
    ForEachWithin(id, [&](ValueId each) { At(each).is_carried = true; });
    return id;
  }

  // Gives the steps of a computation, and its result.
  ValueId Run(const HloComputation& computation, absl::Span<const ValueId> arguments) {
    for (size_t i = 0; i < computation.parameters().size(); ++i) {
      const Op parameter = computation.parameter(static_cast<int64_t>(i));
      const bool is_given = i < arguments.size() && Fits(arguments[i], parameter->shape());
      results_[ToIndex(parameter->id())] = is_given ? arguments[i] : Define({parameter}, now());
    }
    for (const Op op : computation.instructions()) {
      const ValueId result = op->opcode() == kParameter ? ResultOf(op) : Step(op);
      results_[ToIndex(op->id())] = result;
      KeepUntil(result, now());
      found_.steps.push_back(op);
    }
    return ResultOf(computation.root());
  }

  ValueId Invoke(Invocation invocation) {
    std::vector<ValueId> arguments;
    for (int64_t i = 0; i < invocation.callee()->parameter_count(); ++i) {
      const std::optional<int64_t> number = ArgumentNumber(invocation, i);
      arguments.push_back(number ? ResultOf(invocation.caller->operand(*number)) : kNoValue);
    }
    return Run(*invocation.callee(), arguments);
  }

  ValueId Step(Op op) {
    bool enters = CostsWhatItCalls(*op) && !op->callees().empty();
    if (enters && found_.steps.size() > module_.instruction_id_limit() + kMostExtraSteps) {
      enters = found_.is_complete = false;
    }
    if (enters && IsWellFormedLoop(*op)) return StepLoop(op);
    if (enters && op->opcode() == kCall) {
      const Op outer = std::exchange(call_, op);
      const ValueId result = Invoke({op, 0});
      call_ = outer;
      return Define({op}, now(), result);
    }
    ValueId result = kNoValue;
    if (enters && op->opcode() == kConditional) {
      result = StepConditional(op);
    } else if (enters && op->opcode() == kAsyncStart) {
      const auto begin = static_cast<ValueId>(found_.values.size());
      const ValueId inner = Invoke({op, 0});
      result = Define({op}, now(), inner);
      pending_.push_back({result, begin, result});
    } else {
      result = Define({op}, now());
    }
    for (const Op operand : op->operands()) {
      op->opcode() == kGetTupleElement ? Use(ResultOf(operand), now())
                                       : KeepUntil(ResultOf(operand), now());
    }
    return result;
  }

  ValueId StepLoop(Op loop) {
    const ValueId first = ResultOf(loop->operand(0));
    const ValueId tested = DefineCarried(loop->while_condition()->parameter(0));
    const ValueId goes_on = Run(*loop->while_condition(), {tested});
    const int32_t body_start = now();
    KeepUntil(first, body_start);
    const ValueId state = DefineCarried(loop->while_body()->parameter(0));
    const ValueId next = Run(*loop->while_body(), {state});
    Use(goes_on, now());
    KeepUntil(next, now());
    const ValueId result = DefineCarried(loop);
    for (const ValueId other : {tested, result}) {
      ForEachPair(state, other, [&](ValueId a, ValueId b) { Share(a, b); });
    }
    // A slot that is handed on as it came is only read, so it may share with anything.
    absl::flat_hash_set<ValueId> unchanged;
    ForEachPair(state, next, [&](ValueId slot, ValueId made) {
      if (slot == made) {
        unchanged.insert(slot);
      } else {
        takeovers_.push_back({made, slot, now()});
      }
    });
    ForEachPair(state, first, [&](ValueId slot, ValueId given) {
      unchanged.contains(slot) ? Share(given, slot)
                               : takeovers_.push_back({given, slot, body_start});
    });
    return result;
  }

  ValueId StepConditional(Op conditional) {
    std::vector<ValueId> branches;
    for (int32_t k = 0; k < std::ssize(conditional->callees()); ++k) {
      branches.push_back(Invoke({conditional, k}));
      // Only one branch runs, so its result is not there while the next is.
      KeepUntil(branches.back(), k + 1 < std::ssize(conditional->callees()) ? now() - 1 : now());
    }
    const ValueId result = DefineCarried(conditional);
    for (const ValueId branch : branches) {
      ForEachPair(branch, result,
                  [&](ValueId a, ValueId b) { takeovers_.push_back({a, b, now()}); });
    }
    return result;
  }

  // The caller still holds an argument at the end, unless it gave it away.
  void KeepArguments(absl::Span<const ValueId> arguments, ValueId result, int32_t end) {
    const auto donate = [&](int64_t number, DimSpan index) {
      const bool exists = number >= 0 && number < std::ssize(arguments);
      const ValueId id = exists ? Element(arguments[number], index) : kNoValue;
      donated_.insert(id);
      return id;
    };
    for (const BufferDonor& donor : module_.header().buffer_donors) {
      donate(donor.parameter, donor.parameter_index);
    }
    for (const InputOutputAlias& alias : module_.header().input_output_aliases) {
      const ValueId argument = donate(alias.parameter, alias.parameter_index);
      const ValueId output = Element(result, alias.output_index);
      if (argument != kNoValue && output != kNoValue) Share(argument, output);
    }
    for (const ValueId argument : arguments) {
      ForEachWithin(argument, [&](ValueId id) {
        if (!donated_.contains(id)) Use(id, end);
      });
    }
  }

  ValueId BufferOf(ValueId id) {
    while (At(id).buffer != id) id = At(id).buffer = At(At(id).buffer).buffer;
    return id;
  }
  void Share(ValueId a, ValueId b) {
    const ValueId kept = BufferOf(a);
    At(BufferOf(b)).buffer = kept;
  }

  bool NeedsCopy(const Takeover& takeover) {
    const Liveness::Value& old = At(takeover.old);
    return std::exchange(links_[takeover.old].is_taken, true) || old.last > takeover.step ||
           old.part.instruction->opcode() == kConstant ||
           (old.is_argument && !donated_.contains(takeover.old));
  }

  void ShareBuffers() {
    // By the time that XLA schedules a module, it has put in the copies.
    const bool has_copies = module_.header().is_scheduled;
    for (const Takeover& takeover : takeovers_) {
      if (has_copies || !NeedsCopy(takeover)) Share(takeover.old, takeover.next);
    }
    for (ValueId id = 0; id < std::ssize(found_.values); ++id) At(id).buffer = BufferOf(id);
  }

  const HloModule& module_;
  Liveness found_;
  Op call_ = nullptr;             // The innermost that is being followed.
  std::vector<ValueId> results_;  // By instruction, in the latest run of its computation.
  std::vector<Links> links_;      // By value.
  std::vector<ValueId> elements_;
  std::vector<Takeover> takeovers_;
  std::vector<Pending> pending_;
  absl::flat_hash_set<ValueId> donated_;
};

}  // namespace

Liveness FindLiveness(const HloModule& module) {
  return module.entry() != nullptr ? LivenessFinder(module).Find() : Liveness();
}

}  // namespace hloscope
