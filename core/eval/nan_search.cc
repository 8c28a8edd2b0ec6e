#include "core/eval/nan_search.h"

#include <algorithm>
#include <cmath>
#include <complex>
#include <utility>

#include <absl/algorithm/container.h>
#include <absl/strings/str_cat.h>

#include "core/eval/engine/interpreter.h"
#include "core/eval/engine/support.h"
#include "core/eval/inspection.h"
#include "core/eval/kernels/strided.h"
#include "core/io/text/printer.h"

namespace hloscope {
namespace {

// In order of gravity: an instruction gives birth if its result is graver than its operands.
enum class Health : uint8_t { kFinite, kInfinite, kNan };

bool CanBeNan(const Shape& shape) { return IsFloat(ComponentType(shape.element_type())); }

Health HealthAt(const Literal& array, int64_t position) {
  if (!CanBeNan(array.shape())) return Health::kFinite;
  const std::complex<double> x = array.GetComplex(position);
  if (std::isnan(x.real()) || std::isnan(x.imag())) return Health::kNan;
  return std::isinf(x.real()) || std::isinf(x.imag()) ? Health::kInfinite : Health::kFinite;
}

Health WorstHealth(const Literal& value) {
  Health worst = Health::kFinite;
  for (const Literal& array : value.Arrays()) {
    if (!CanBeNan(array.shape())) continue;
    const ArrayStatistics statistics = StatisticsOf(array);
    if (statistics.nan_count > 0) return Health::kNan;
    if (statistics.infinity_count > 0) worst = Health::kInfinite;
  }
  return worst;
}

// The others only move numbers about, or have callees that are watched in their place.
bool Computes(const HloInstruction& instruction) {
  const OpCategory category = Info(instruction.opcode()).category;
  return category == OpCategory::kElementwise || category == OpCategory::kContraction ||
         (category == OpCategory::kReduction && !IsLoop(instruction)) ||
         eval::AppliesToElements(instruction);
}

class NanWatcher final : public eval::Observer {
 public:
  explicit NanWatcher(const HloModule& module) : module_(module) {}

  void Before(const HloInstruction& instruction, absl::Span<const Literal> operands) override {
    if (Computes(instruction)) operands_.assign(operands.begin(), operands.end());
  }

  Next After(const Event& event) override {
    const bool is_argument = event.instruction.opcode() == Opcode::kParameter && event.path.empty();
    if (is_argument || Computes(event.instruction)) Examine(event, is_argument);
    operands_.clear();
    return birth_ ? Next::kStop : Next::kGoOn;
  }

  const std::optional<NanBirth>& birth() const { return birth_; }
  // What first brought in a NaN, or an infinite argument, without making it.
  const std::optional<NanBirth>& carrier(Health health) const {
    return health == Health::kNan ? nan_carrier_ : infinite_argument_;
  }

 private:
  // An element of an array of the value.
  struct Place {
    const ShapeIndex& tuple_index;
    const Literal& array;
    int64_t position;
  };

  void Examine(const Event& event, bool is_argument) {
    event.value.shape().ForEachLeaf([&](const ShapeIndex& index, const Shape& shape) {
      const Literal* leaf = &event.value;
      for (const int64_t i : index) leaf = &leaf->elements()[i];
      const Health worst = CanBeNan(shape) ? WorstHealth(*leaf) : Health::kFinite;
      if (birth_ || worst == Health::kFinite) return;
      const Literal array = WithoutPadding(*leaf);
      const auto first = [&](Health health) {
        int64_t position = 0;
        while (position + 1 < array.element_count() && HealthAt(array, position) != health)
          ++position;
        return Place{index, array, position};
      };
      if (!is_argument) {
        if (const std::optional<int64_t> position = FindBirth(event.instruction, array)) {
          birth_ = Describe(event, {index, array, *position}, "makes");
          return;
        }
      }
      std::optional<NanBirth>& carrier = worst == Health::kNan ? nan_carrier_ : infinite_argument_;
      if (carrier || (worst == Health::kInfinite && !is_argument)) return;
      carrier = Describe(event, first(worst), is_argument ? "is given" : "passes on a constant");
    });
  }

  std::optional<int64_t> FindBirth(const HloInstruction& instruction, const Literal& array) const {
    const bool by_element = IsElementwise(instruction.opcode());
    Health inherited = Health::kFinite;
    for (size_t i = 0; !by_element && i < operands_.size(); ++i) {
      inherited = std::max(inherited, WorstHealth(operands_[i]));
    }
    for (int64_t position = 0; position < array.element_count(); ++position) {
      const Health health = HealthAt(array, position);
      const auto explains = [&](const Literal& operand) {
        return HealthAt(operand, PositionIn(operand, array, position)) >= health;
      };
      if (health > inherited && !(by_element && absl::c_any_of(operands_, explains)))
        return position;
    }
    return std::nullopt;
  }

  // In an operand of an elementwise op, which may be a scalar or padded.
  static int64_t PositionIn(const Literal& operand, const Literal& result, int64_t position) {
    const Dims& bounds = operand.shape().dimensions();
    if (bounds.empty()) return 0;
    if (bounds == result.shape().dimensions()) return position;
    return eval::Offset(IndexAt(result.shape().dimensions(), position),
                        eval::RowMajorStrides(bounds));
  }

  NanBirth Describe(const Event& event, const Place& place, absl::string_view verb) const {
    const HloInstruction& instruction = event.instruction;
    NanBirth birth = {.instruction = instruction.id(),
                      .path = event.path,
                      .tuple_index = place.tuple_index,
                      .element = IndexAt(place.array.shape().dimensions(), place.position),
                      .value = PrintElement(place.array, place.position)};
    if (birth.value == "-nan") birth.value = "nan";  // The sign differs between processors.
    for (size_t i = 0; i < operands_.size(); ++i) {
      const Literal& operand = operands_[i];
      birth.operands.push_back(
          {instruction.operand(i)->id(),
           IsElementwise(instruction.opcode())
               ? PrintElement(operand, PositionIn(operand, place.array, place.position))
               : ValueSummary::Of(operand).ToString()});
    }
    const std::vector<SourceFrame> stack = module_.header().StackOf(instruction.metadata());
    if (!stack.empty()) birth.source = stack.front();

    birth.description = absl::StrCat(instruction.Ref(), " ", verb, " ", birth.value);
    if (!birth.element.empty())
      absl::StrAppend(&birth.description, " at ", IndexText(birth.element));
    for (const CallSite& site : event.path) {
      const HloInstruction* caller = module_.Find(site.caller);
      if (!IsLoop(*caller)) continue;
      birth.iterations.push_back(site.iteration);
      absl::StrAppend(&birth.description, ", in iteration ", site.iteration, " of ", caller->Ref());
    }
    return birth;
  }

  const HloModule& module_;
  std::vector<Literal> operands_;  // Of the instruction that is running.
  std::optional<NanBirth> birth_;
  std::optional<NanBirth> nan_carrier_;
  std::optional<NanBirth> infinite_argument_;
};

}  // namespace

absl::StatusOr<NanSearch> FindFirstNan(const HloModule& module, std::vector<Literal> arguments,
                                       const EvalOptions& options) {
  NanWatcher watcher(module);
  absl::StatusOr<Literal> result =
      eval::Interpreter(options, &watcher).Run(module, std::move(arguments));
  if (watcher.birth()) return NanSearch{watcher.birth()};
  if (!result.ok()) return result.status();
  const Health health = WorstHealth(*result);
  return NanSearch{health == Health::kFinite ? std::nullopt : watcher.carrier(health),
                   *std::move(result)};
}

}  // namespace hloscope
