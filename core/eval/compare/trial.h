#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "core/eval/compare/differences.h"
#include "core/eval/compare/noise.h"
#include "core/eval/compare/program.h"

namespace hloscope::eval {

// Two modules, and what holds for them on every input.
struct ProgramPair {
  std::array<Program*, 2> sides;
  const InputSet& inputs;
  const CheckOptions& options;
  std::array<Noise, 2> noises;
};

// What one input shows.
struct Finding {
  enum class Coverage : uint8_t { kOnlyNan, kOpen, kTooSensitive, kCompared };

  struct Difference {
    std::optional<int64_t> output;
    Dims element;
    std::string how;  // A clause: "output 0 differs in 2 of 7 elements: ...".
    Arithmetic arithmetic = Arithmetic::kWide;
    std::optional<InstructionId> failed_at;  // Where the second module stopped, if it did.
  };
  // Between the results as they are written.
  struct Error {
    int64_t output = 0;
    double absolute = 0;
    double relative = 0;  // To the output's largest value.
  };
  // Root mean squares, relative to that of the output.
  struct PrecisionLoss {
    int64_t output = 0;
    double before = 0;
    double after = 0;
  };

  absl::Status obstacle;  // If it shows nothing at all.
  std::vector<Coverage> outputs;
  std::optional<Difference> fault;
  bool is_only_rounding = false;  // The fault is that the results of a given input visibly move.
  std::optional<Difference> non_finite;  // One that only non-finite or overflowing values show.
  std::optional<PrecisionLoss> precision_loss;
  std::optional<Error> error;  // None if every element is equal.
  bool has_open_elements = false;
  double work = 0;
};

// Runs both on one input. No run takes more than `max_work`.
Finding TryInput(const ProgramPair& pair, int input, double max_work);

// How a result that XLA's compiled code gave differs from the program's, if it visibly does and
// neither rounding nor an open choice explains that. A clause, as in Finding::Difference.
std::optional<std::string> DifferenceFromRecorded(Program& program, const InputSet& inputs,
                                                  int input, const CheckOptions& options);

}  // namespace hloscope::eval
