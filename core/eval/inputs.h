#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include <absl/container/flat_hash_map.h>
#include <absl/functional/function_ref.h>
#include <absl/status/statusor.h>
#include <absl/types/span.h>

#include "core/eval/evaluator.h"
#include "core/eval/seeded_array.h"
#include "core/io/snapshot.h"

namespace hloscope {

// Makes seeded values that suit their use in a module: indices are in range, loops end, roots and
// logarithms get positive numbers, and weights keep activations near 1.
class InputMaker {
 public:
  explicit InputMaker(const HloModule& module);

  // Has InputStyle::kNearConstants take in another module's constants too.
  void AddConstantsOf(const HloModule& module);

  // For an entry parameter or an elided constant of the module, or one array of it. A SeededArray
  // lives no longer than this does.
  Literal Make(const HloInstruction& instruction, uint64_t seed,
               InputStyle style = InputStyle::kOrdinary) const;
  SeededArray ArrayOf(const HloInstruction& instruction, const ShapeIndex& index, uint64_t seed,
                      InputStyle style) const;
  std::vector<Literal> Arguments(uint64_t seed, InputStyle style = InputStyle::kOrdinary) const;
  // Whether the style makes any argument other than ordinary.
  bool HasUseFor(InputStyle style) const;

 private:
  const HloModule& module_;
  absl::flat_hash_map<std::pair<InstructionId, ShapeIndex>, ValueNeeds> needs_;
  std::vector<double> float_constants_;
  std::vector<double> integer_constants_;
};

// What the user asks for. With neither files nor a seed nor a style, a snapshot's arguments are
// taken if there are any.
struct InputRequest {
  std::vector<std::string> files;
  std::optional<uint64_t> seed;
  std::optional<InputStyle> style;
};

// Which inputs runs get.
struct Inputs {
  enum class Source : uint8_t { kSeeded, kFiles, kSnapshot };

  // Those of a single run: the first that was given, or else seeded. Refuses what Evaluate would,
  // before making arguments that may be too large themselves.
  absl::StatusOr<std::vector<Literal>> Arguments(const HloModule& module,
                                                 const EvalOptions& options) const;

  Source source = Source::kSeeded;
  std::vector<Snapshot> given;  // The user's. A check tries them first, and then seeded ones.
  uint64_t seed = 0;
  InputStyle style = InputStyle::kOrdinary;  // Of a single run. A check tries every style.
  std::vector<std::string> warnings;         // Why a snapshot is not used.
};

// `snapshots` is asked only if they are wanted. One that is damaged, or does not fit the module, is
// passed over with a warning. Files that do not fit are an error.
absl::StatusOr<Inputs> ChooseInputs(const InputRequest& request, const HloModule& module,
                                    absl::FunctionRef<Snapshots()> snapshots);

// One argument per parameter, drawn from `options.seed`; or the refusal that Evaluate would give.
absl::StatusOr<std::vector<Literal>> SeededArguments(const HloModule& module,
                                                     const EvalOptions& options = {});

// Reads one .npy file for each array of the parameters, depth first. A dynamic dimension may be
// smaller than its bound. Errors name the file and the parameter.
absl::StatusOr<std::vector<Literal>> ReadArguments(const HloModule& module,
                                                   absl::Span<const std::string> paths);

bool FitParameters(absl::Span<const Literal> arguments, const HloModule& module);

}  // namespace hloscope
