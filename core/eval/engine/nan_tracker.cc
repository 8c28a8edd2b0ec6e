#include "core/eval/engine/nan_tracker.h"

#include <algorithm>
#include <cmath>
#include <complex>
#include <iterator>
#include <map>

#include <absl/algorithm/container.h>

#include "core/eval/array_view.h"
#include "core/eval/engine/dynamic_sizes.h"
#include "core/eval/engine/support.h"
#include "core/eval/kernels/strided.h"
#include "core/eval/kernels/subnormals.h"
#include "core/ir/library/library_call.h"

namespace hloscope::eval {
namespace {

enum class NumberClass : uint8_t { kFinite, kInfinite, kNan };

// From the top, an id has a bit for an infinity, the number of its source array, and a position.
constexpr int kPositionBits = 32;
constexpr int64_t kConstantSource = (1 << 30) - 2;
constexpr OriginId kInfinityBit = OriginId{1} << 62;

OriginId MakeOrigin(NumberClass kind, int64_t source, int64_t position) {
  return (kind == NumberClass::kInfinite ? kInfinityBit : 0) | source << kPositionBits |
         static_cast<uint32_t>(position);
}
int64_t SourceOf(OriginId id) { return (id & ~kInfinityBit) >> kPositionBits; }
NumberClass ClassOf(OriginId id) {
  if (id == kNoOrigin) return NumberClass::kFinite;
  return (id & kInfinityBit) != 0 ? NumberClass::kInfinite : NumberClass::kNan;
}

bool CanBeNan(const Literal& value) { return IsFloat(ComponentType(value.element_type())); }

bool IsAllFinite(const Literal& array) {
  if (!CanBeNan(array)) return true;
  const ArrayStatistics statistics = StatisticsOf(array);
  return statistics.finite_count() == statistics.count;
}

// Padding counts as finite.
std::vector<NumberClass> ClassesOf(const Literal& array) {
  const Literal real =
      IsPadded(array) ? PaddedTo(WithoutPadding(array), array.shape().dimensions()) : array;
  std::vector<NumberClass> classes(real.element_count());
  for (size_t i = 0; i < classes.size(); ++i) {
    const std::complex<double> x = real.GetComplex(i);
    if (std::isinf(x.real()) || std::isinf(x.imag())) classes[i] = NumberClass::kInfinite;
    if (std::isnan(x.real()) || std::isnan(x.imag())) classes[i] = NumberClass::kNan;
  }
  return classes;
}

Literal NoOrigins(const Literal& array) {
  return Filled(Literal::IntegerScalar(ElementType::kS64, kNoOrigin), array.shape().dimensions());
}

// One origin for all of an array's NaNs, and one for all its infinities.
Literal OriginsByClass(const Literal& array, OriginId nan, OriginId infinity) {
  Literal origins = NoOrigins(array);
  const absl::Span<OriginId> ids = origins.mutable_data<OriginId>();
  const std::vector<NumberClass> classes = ClassesOf(array);
  for (size_t i = 0; i < ids.size(); ++i) {
    if (classes[i] != NumberClass::kFinite)
      ids[i] = classes[i] == NumberClass::kNan ? nan : infinity;
  }
  return origins;
}

// The others only move numbers about, or have callees that are watched in their place.
bool Computes(const HloInstruction& instruction) {
  const OpCategory category = Info(instruction.opcode()).category;
  return category == OpCategory::kElementwise || category == OpCategory::kContraction ||
         (category == OpCategory::kReduction && instruction.opcode() != Opcode::kScan) ||
         AppliesToElements(instruction.opcode()) || IsLibraryCall(instruction) ||
         (IsCollective(instruction.opcode()) && !instruction.callees().empty());
}

bool IsArgument(const Observer::Event& event) {
  return event.instruction.opcode() == Opcode::kParameter && event.path.empty();
}

}  // namespace

void NanTracker::Before(const HloInstruction& instruction, absl::Span<const Literal> operands) {
  const auto is_tracked = [&](const Literal& each) {
    return CanBeNan(each) && tracked_.contains(KeyOf(each));
  };
  const bool only_hands_on = !instruction.callees().empty() ||
                             instruction.opcode() == Opcode::kTuple ||
                             instruction.opcode() == Opcode::kGetTupleElement ||
                             instruction.opcode() == Opcode::kParameter;
  if (Computes(instruction) || (!only_hands_on && absl::c_any_of(operands, is_tracked))) {
    operands_.assign(operands.begin(), operands.end());
  }
}

Observer::Next NanTracker::After(const Event& event) {
  if (!operands_.empty() || IsArgument(event) || event.instruction.opcode() == Opcode::kConstant) {
    ShapeIndex index;
    Visit(event, event.value, index);
    operands_.clear();
  }
  return wanted_ ? Next::kStop : Next::kGoOn;
}

void NanTracker::Visit(const Event& event, Literal& value, ShapeIndex& index) {
  if (value.shape().is_tuple()) {
    std::vector<Literal> elements = std::move(value).TakeElements();
    for (size_t i = 0; i < elements.size(); ++i) {
      index.push_back(i);
      Visit(event, elements[i], index);
      index.pop_back();
    }
    value = Literal::Tuple(std::move(elements));
    return;
  }
  if (!CanBeNan(value) || tracked_.contains(KeyOf(value))) return;
  if (options_.flushes_subnormals) {
    FlushSubnormals(value);
  } else if (!first_subnormal_ && (Computes(event.instruction) || operands_.empty())) {
    if (const std::optional<int64_t> position = FindSubnormal(value)) {
      first_subnormal_ = {&event.instruction, event.path, operands_, index, value, *position};
      first_subnormal_->device = event.device;
    }
  }
  if (!IsAllFinite(value)) Track(event, value, index);
}

void NanTracker::Track(const Event& event, const Literal& array, const ShapeIndex& index) {
  const HloInstruction& instruction = event.instruction;
  const bool computes = Computes(instruction);
  const bool is_constant = instruction.opcode() == Opcode::kConstant;
  const int64_t source =
      is_constant ? kConstantSource : std::min(source_count_, kConstantSource - 1);
  Literal origins = operands_.empty() ? NoOrigins(array) : Inherited(instruction, array, index);
  const absl::Span<OriginId> ids = origins.mutable_data<OriginId>();
  const std::vector<NumberClass> classes = ClassesOf(array);
  for (int64_t i = 0; i < std::ssize(ids); ++i) {
    if (classes[i] == NumberClass::kFinite) ids[i] = kNoOrigin;
    const OriginId inherited = ids[i];
    // A constant has no source line, so a NaN is put down to the op that takes it up.
    const bool passes_on_constant = computes && ClassOf(inherited) == NumberClass::kNan &&
                                    SourceOf(inherited) == kConstantSource;
    if (ClassOf(inherited) == classes[i] && !passes_on_constant) continue;
    ids[i] = MakeOrigin(classes[i], source, i);
    if (is_constant) continue;
    source_count_ = source + 1;
    OriginId& first = classes[i] == NumberClass::kNan ? first_nan_ : first_infinity_;
    first = std::min(first, ids[i]);
    const auto element = [&] {
      const bool has_cause =
          ClassOf(inherited) == NumberClass::kInfinite && SourceOf(inherited) != kConstantSource;
      return ElementInRun{&instruction,
                          event.path,
                          operands_,
                          index,
                          array,
                          i,
                          passes_on_constant,
                          ids[i],
                          has_cause ? inherited : kNoOrigin,
                          event.device};
    };
    if (ids[i] == options_.wanted) wanted_ = element();
    if (!first_made_ && computes && !passes_on_constant) first_made_ = element();
  }
  absl::erase_if(tracked_, [](const auto& entry) { return !entry.second.array.is_shared(); });
  tracked_[KeyOf(array)] = {array, std::move(origins)};
}

std::optional<Literal> NanTracker::OriginsOf(const Literal& array) const {
  if (!CanBeNan(array)) return std::nullopt;
  if (const auto found = tracked_.find(KeyOf(array)); found != tracked_.end()) {
    return Reshaped(found->second.origins, array.shape().dimensions());
  }
  if (IsAllFinite(array)) return std::nullopt;
  // Copied out of sight, as the layers of a scan are. The first of its kind is the best guess.
  return OriginsByClass(
      array, std::min(first_nan_, MakeOrigin(NumberClass::kNan, kConstantSource, 0)),
      std::min(first_infinity_, MakeOrigin(NumberClass::kInfinite, kConstantSource, 0)));
}

OriginId NanTracker::OriginIn(const Literal& value) const {
  OriginId first = kNoOrigin;
  for (const Literal& array : value.Arrays()) {
    const std::optional<Literal> origins = OriginsOf(array);
    if (!origins) continue;
    const Literal real = Cropped(*origins, RealSizes(array));
    for (const OriginId id : real.data<OriginId>()) {
      if (SourceOf(id) != kConstantSource) first = std::min(first, id);
    }
  }
  return first;
}

Literal NanTracker::Inherited(const HloInstruction& instruction, const Literal& array,
                              const ShapeIndex& index) const {
  if (IsElementwise(instruction.opcode())) return InheritedByElement(instruction, array);
  const bool moves = Info(instruction.opcode()).category == OpCategory::kMovement &&
                     KernelFor(instruction) != nullptr && absl::c_none_of(operands_, IsPadded);
  return moves ? InheritedByMoving(instruction) : InheritedByTrying(instruction, array, index);
}

Literal NanTracker::InheritedByElement(const HloInstruction& instruction,
                                       const Literal& array) const {
  Literal origins = NoOrigins(array);
  const absl::Span<OriginId> ids = origins.mutable_data<OriginId>();
  const bool selects = instruction.opcode() == Opcode::kSelect;
  for (size_t operand = 0; operand < operands_.size(); ++operand) {
    const std::optional<Literal> offered = OriginsOf(operands_[operand]);
    if (!offered) continue;
    // An operand may be a scalar.
    const auto at = [](const Literal& each, size_t i) { return each.shape().is_scalar() ? 0 : i; };
    for (size_t i = 0; i < ids.size(); ++i) {
      if (selects && (operands_[0].data<uint8_t>()[at(operands_[0], i)] != 0) != (operand == 1))
        continue;
      ids[i] = std::min(ids[i], offered->data<OriginId>()[at(*offered, i)]);
    }
  }
  return origins;
}

// The kernel moves the ids as it moved the numbers.
Literal NanTracker::InheritedByMoving(const HloInstruction& instruction) const {
  std::vector<Literal> operands = operands_;
  for (Literal& operand : operands) {
    if (!CanBeNan(operand)) continue;
    const std::optional<Literal> origins = OriginsOf(operand);
    operand = origins ? *origins : NoOrigins(operand);
  }
  const Shape shape = Shape::Array(ElementType::kS64, instruction.shape().dimensions());
  return KernelFor(instruction)(
      {instruction, shape, absl::MakeSpan(operands), {}, eval_.cancellation});
}

// Where NaNs of several sources meet, the op is run again on those of one source at a time.
Literal NanTracker::InheritedByTrying(const HloInstruction& instruction, const Literal& array,
                                      const ShapeIndex& index) const {
  constexpr size_t kMostTries = 4;
  std::vector<std::optional<Literal>> offered;
  std::map<int64_t, OriginId> nans;  // The first of each source.
  OriginId infinity = kNoOrigin;
  for (const Literal& operand : operands_) {
    if (!offered.emplace_back(OriginsOf(operand))) continue;
    for (const OriginId id : offered.back()->data<OriginId>()) {
      if (ClassOf(id) != NumberClass::kNan) {
        infinity = std::min(infinity, id);
      } else if (const auto [first, is_new] = nans.emplace(SourceOf(id), id); !is_new) {
        first->second = std::min(first->second, id);
      }
    }
  }
  if (nans.empty()) return OriginsByClass(array, infinity, infinity);

  // What no try explains is from the first source that is not tried.
  const auto untried = std::next(nans.begin(), std::min(nans.size() - 1, kMostTries));
  Literal origins = OriginsByClass(array, untried->second, infinity);
  const absl::Span<OriginId> ids = origins.mutable_data<OriginId>();
  for (auto source = nans.begin(); source != untried; ++source) {
    std::vector<Literal> operands = operands_;
    for (size_t i = 0; i < operands.size(); ++i) {
      for (int64_t at = 0; offered[i] && at < operands[i].element_count(); ++at) {
        const OriginId id = offered[i]->data<OriginId>()[at];
        if (ClassOf(id) == NumberClass::kNan && SourceOf(id) != source->first)
          operands[i].SetDouble(at, 1);
      }
    }
    const absl::StatusOr<Literal> tried =
        EvaluateInstruction(instruction, std::move(operands), eval_);
    if (!tried.ok()) break;
    const Literal* leaf = &*tried;
    for (const int64_t i : index) leaf = &leaf->elements()[i];
    const std::vector<NumberClass> classes = ClassesOf(*leaf);
    for (size_t i = 0; i < ids.size(); ++i) {
      if (classes[i] == NumberClass::kNan && ClassOf(ids[i]) == NumberClass::kNan)
        ids[i] = std::min(ids[i], source->second);
    }
  }
  return origins;
}

}  // namespace hloscope::eval
