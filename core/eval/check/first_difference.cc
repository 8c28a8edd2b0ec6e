#include "core/eval/check/first_difference.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include <absl/container/flat_hash_map.h>

#include "core/eval/array_view.h"
#include "core/eval/check/comparison.h"
#include "core/eval/check/rounding.h"
#include "core/eval/engine/interpreter.h"

namespace hloscope::eval {
namespace {

using Values = absl::flat_hash_map<const HloInstruction*, Literal>;

// The others hold no value that an earlier instruction did not.
bool IsWorthComparing(const HloInstruction& instruction) {
  return instruction.opcode() != Opcode::kTuple && instruction.opcode() != Opcode::kParameter;
}

// Keeps each instruction's first value, for as long as there is room.
class Recorder final : public Observer {
 public:
  explicit Recorder(int64_t room) : room_(room) {}

  Next After(const Event& event) override {
    const int64_t bytes = event.value.shape().ByteSize();
    if (IsWorthComparing(event.instruction) && bytes <= room_ &&
        values_.try_emplace(&event.instruction, event.value).second) {
      room_ -= bytes;
    }
    return Next::kGoOn;
  }

  Values TakeValues() && { return std::move(values_); }

 private:
  int64_t room_;
  Values values_;
};

// By far more than rounding, for the size of the array's elements.
bool ClearlyDiffer(const Literal& a, const Literal& b, Rounding rounding) {
  if (a.shape().dimensions() != b.shape().dimensions()) return true;
  if (a == b) return false;
  const ArrayStatistics statistics = StatisticsOf(a);
  const double scale = std::max(std::abs(statistics.min), std::abs(statistics.max));
  const Rounding own = rounding.Coarser({23, ElementType::kF32});
  const bool is_whole = IsInteger(ComputeType(a.element_type()));
  return std::ranges::max(Distances(a, b)) > (is_whole ? 0 : 4 * own.tolerance() * scale);
}

class Comparer final : public Observer {
 public:
  Comparer(Values expected, const HloModule& module,
           absl::FunctionRef<const HloInstruction*(const HloInstruction*)> match_of)
      : expected_(std::move(expected)),
        rounding_(RoundingOfInstructions(module)),
        match_of_(match_of) {}

  Next After(const Event& event) override {
    const auto match = expected_.extract(match_of_(&event.instruction));
    if (match.empty() || !Compatible(match.mapped().shape(), event.value.shape()))
      return Next::kGoOn;
    const std::vector<Literal> wanted = match.mapped().Arrays();
    const std::vector<Literal> got = event.value.Arrays();
    for (size_t i = 0; i < got.size(); ++i) {
      // One side may hold as padding what the other has made static.
      if (wanted[i].shape().is_dynamic() != got[i].shape().is_dynamic()) continue;
      if (ClearlyDiffer(WithoutPadding(wanted[i]), WithoutPadding(got[i]),
                        rounding_[ToIndex(event.instruction.id())])) {
        found_ = event.instruction.id();
        return Next::kStop;
      }
    }
    return Next::kGoOn;
  }

  std::optional<InstructionId> found() const { return found_; }

 private:
  Values expected_;
  std::vector<Rounding> rounding_;
  absl::FunctionRef<const HloInstruction*(const HloInstruction*)> match_of_;
  std::optional<InstructionId> found_;
};

}  // namespace

std::optional<InstructionId> FirstDifference(
    const Contender& before, const Contender& after, const std::vector<Literal>& arguments,
    absl::FunctionRef<const HloInstruction*(const HloInstruction*)> match_of) {
  Recorder recorder(before.options.max_live_bytes / 4);
  if (!Interpreter(before.options, &recorder).Run(before.module, arguments).ok()) return {};
  Comparer comparer(std::move(recorder).TakeValues(), after.module, match_of);
  Interpreter(after.options, &comparer).Run(after.module, arguments).IgnoreError();
  return comparer.found();
}

}  // namespace hloscope::eval
