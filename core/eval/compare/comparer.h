#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "core/eval/compare/program.h"
#include "core/eval/verdict.h"

namespace hloscope::eval {

// Compares modules by running them. It remembers the results of the last two, so that along a chain
// of changes each module is run once. The inputs and limits must be the same on every call, but
// that seeded inputs can be switched off.
class Comparer {
 public:
  Verdict Compare(std::shared_ptr<const HloModule> before, std::shared_ptr<const HloModule> after,
                  const CheckOptions& options);

  // A sentence, if a result that a snapshot recorded is not what the module gives.
  std::optional<std::string> DifferenceFromRecordedResults(std::shared_ptr<const HloModule> module,
                                                           const CheckOptions& options);

 private:
  void PrepareInputs(const std::shared_ptr<const HloModule>& before, const HloModule& after,
                     double work, const CheckOptions& options);
  std::shared_ptr<Program> ProgramOf(std::shared_ptr<const HloModule> module, bool is_after,
                                     const CheckOptions& options) const;

  std::shared_ptr<const InputSet> inputs_;
  std::vector<std::shared_ptr<Program>> programs_;
};

// Whether the module could be compared with one of its own size.
bool FitsTheBudget(const HloModule& module, const CheckOptions& options);

}  // namespace hloscope::eval
