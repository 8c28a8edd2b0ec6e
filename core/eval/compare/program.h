#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <vector>

#include "core/eval/compare/executor.h"
#include "core/eval/verdict.h"

namespace hloscope::eval {

enum class Arithmetic : uint8_t { kAsWritten, kWide };

// What one run may take, beyond the user's limits.
struct RunLimits {
  int64_t trips = 0;
  double work = 0;
};

// A module of a comparison, with the results that it has given. Threads may share it as long as no
// two ask for the same input in the same arithmetic.
class Program {
 public:
  // `original_of` gives the constant of the inputs' module that an elided one stands for. Without
  // it, elided constants are refused.
  Program(std::shared_ptr<const HloModule> module, std::shared_ptr<const InputSet> inputs,
          const CheckOptions& options, std::function<InstructionId(InstructionId)> original_of);

  const HloModule& module(Arithmetic arithmetic = Arithmetic::kAsWritten) const;
  // By output: the epsilon of the coarsest type that it is rounded to on its way.
  const std::vector<double>& rounding() const { return rounding_; }
  int64_t loop_count() const { return loop_count_; }
  // No loop that counts up to a constant, or over an array, makes more trips.
  int64_t largest_count() const { return largest_count_; }
  bool has_elided_constants() const { return has_elided_constants_; }

  RunResult Run(int input, Arithmetic arithmetic, RunLimits limits);
  // Of `variant`, which is one of the two modules above or a clone of it. It is not remembered.
  RunResult RunObserved(const HloModule& variant, int input, RunLimits limits,
                        Observer* observer) const;
  EvalOptions OptionsFor(int input) const;

 private:
  std::shared_ptr<const HloModule> module_;
  std::shared_ptr<const InputSet> inputs_;
  const Executor& executor_;
  EvalOptions limits_;
  std::function<InstructionId(InstructionId)> original_of_;
  std::vector<double> rounding_;
  int64_t loop_count_ = 0;
  int64_t largest_count_ = 0;
  bool has_elided_constants_ = false;
  mutable std::once_flag widening_;
  mutable std::unique_ptr<HloModule> wide_;
  std::vector<std::array<std::optional<RunResult>, 2>> results_;
};

const Executor& ExecutorOf(const CheckOptions& options);

}  // namespace hloscope::eval
