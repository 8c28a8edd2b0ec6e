#include "core/eval/compare/first_difference.h"

#include <algorithm>
#include <functional>
#include <optional>
#include <utility>

#include <absl/container/flat_hash_map.h>

#include "core/eval/array_view.h"
#include "core/ir/flow/value_flow.h"

namespace hloscope::eval {
namespace {

using ValuesById = absl::flat_hash_map<InstructionId, Literal>;

// Keeps each instruction's first value, for as long as there is room.
class ValueRecorder final : public Observer {
 public:
  explicit ValueRecorder(int64_t room) : room_(room) {}

  Next After(const Event& event) override {
    const Opcode opcode = event.instruction.opcode();
    // These hold no value that an earlier instruction did not.
    if (opcode == Opcode::kTuple || opcode == Opcode::kParameter) return Next::kGoOn;
    const int64_t bytes = event.value.shape().ByteSize();
    if (bytes <= room_ && values_.try_emplace(event.instruction.id(), event.value).second) {
      room_ -= bytes;
    }
    return Next::kGoOn;
  }

  ValuesById TakeValues() && { return std::move(values_); }

 private:
  int64_t room_;
  ValuesById values_;
};

class ValueMatcher final : public Observer {
 public:
  using MatchOf = std::function<const HloInstruction*(InstructionId)>;

  ValueMatcher(ValuesById expected, MatchOf match_of, double tolerance)
      : expected_(std::move(expected)), match_of_(std::move(match_of)), tolerance_(tolerance) {}

  Next After(const Event& event) override {
    const HloInstruction* match = match_of_(event.instruction.id());
    if (match == nullptr) return Next::kGoOn;
    const auto value = expected_.extract(match->id());
    if (value.empty() || !Compatible(value.mapped().shape(), event.value.shape()))
      return Next::kGoOn;
    const std::vector<Literal> wanted = value.mapped().Arrays();
    const std::vector<Literal> got = event.value.Arrays();
    for (size_t i = 0; i < got.size(); ++i) {
      // One side may hold as padding what the other has made static.
      if (wanted[i].shape().is_dynamic() != got[i].shape().is_dynamic()) continue;
      const Literal a = WithoutPadding(wanted[i]);
      const Literal b = WithoutPadding(got[i]);
      if (a.shape().dimensions() == b.shape().dimensions() && Differences(a, b, tolerance_).empty())
        continue;
      found_ = event.instruction.id();
      return Next::kStop;
    }
    return Next::kGoOn;
  }

  std::optional<InstructionId> found() const { return found_; }

 private:
  ValuesById expected_;
  MatchOf match_of_;
  double tolerance_;
  std::optional<InstructionId> found_;
};

const HloInstruction* SourceOfOutput(const HloModule& module, int64_t output) {
  const HloInstruction* source = module.entry()->root();
  module.entry()->root()->shape().ForEachLeaf([&](const ShapeIndex& index, const Shape& leaf) {
    if (leaf.is_array() && output-- == 0) source = PastTuples(source, index);
  });
  return source;
}

}  // namespace

InstructionId FirstDifference(const ProgramPair& pair, int input,
                              const Finding::Difference& difference) {
  if (difference.failed_at) return *difference.failed_at;
  const Program& before = *pair.sides[0];
  const Program& after = *pair.sides[1];
  const CheckOptions& options = pair.options;
  const InstructionId source = SourceOfOutput(after.module(), difference.output.value_or(0))->id();
  if (!options.related_by_id && options.match_of == nullptr) return source;
  const auto match_of = [&](InstructionId id) -> const HloInstruction* {
    const HloInstruction* written = after.module().Find(id);
    if (written == nullptr) return nullptr;  // Widening added it.
    return options.match_of ? options.match_of(written) : before.module().Find(id);
  };

  const RunLimits limits = {options.eval.max_loop_trips, options.work_budget};
  const double reach = std::max(pair.noises[0].largest(), pair.noises[1].largest());
  // First what is beyond any doubt. The fault itself may be smaller than that.
  const double clear = difference.arithmetic == Arithmetic::kWide ? std::min(1e3 * reach, 0.02)
                                                                  : options.tolerances.visible;
  for (const double tolerance : {clear, reach}) {
    ValueRecorder recorder(options.eval.max_live_bytes / 4);
    before.RunObserved(before.module(difference.arithmetic), input, limits, &recorder);
    ValueMatcher matcher(std::move(recorder).TakeValues(), match_of, tolerance);
    after.RunObserved(after.module(difference.arithmetic), input, limits, &matcher);
    if (matcher.found()) return *matcher.found();
  }
  return source;
}

}  // namespace hloscope::eval
