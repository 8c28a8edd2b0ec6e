#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "core/eval/compare/executor.h"
#include "core/eval/pull/samples.h"
#include "core/eval/verdict.h"

namespace hloscope::eval {

// Lets two modules be compared on samples of their one output, whatever the sizes of their arrays.
// A clone is told from the other module by its name, so the two must have different names.
class PullingExecutor final : public Executor {
 public:
  // The samples take in `followed`, which are elements of the second module, if they can. Fails if
  // even one sample cannot be pulled.
  static absl::StatusOr<std::unique_ptr<PullingExecutor>> For(const HloModule& before,
                                                              const HloModule& after,
                                                              std::vector<ElementOf> followed,
                                                              const EvalOptions& options);

  // CheckSameResults, on one input of each style; of fewer styles if the samples are dear. The
  // witness names its element by its index in the output.
  Verdict Compare(CheckOptions options) const;

  // These two speak of the runs so far.
  bool met_open_choice() const;
  bool has_read_what_it_follows() const;

  absl::StatusOr<double> EstimateWork(const HloModule& module,
                                      const EvalOptions& options) const override;
  RunResult Run(const HloModule& module, const InputSet& inputs, int input,
                const EvalOptions& options, Observer* observer) const override;

 private:
  struct Samples {
    Positions positions;
    std::array<PullPlan, 2> plans;
  };
  // What the runs of one input share.
  struct Trial {
    std::string input;
    std::shared_ptr<const Samples> samples;
    std::map<std::pair<const int64_t*, size_t>, Literal> arguments;  // By the positions of a plan.
  };

  PullingExecutor(const HloModule& before, const HloModule& after, std::vector<ElementOf> followed)
      : modules_{&before, &after}, followed_(std::move(followed)) {}

  absl::Status Measure(const EvalOptions& options);
  // With the samples of `known`, if they are the same.
  absl::StatusOr<std::shared_ptr<const Samples>> ChooseSamples(
      const Puller::Arguments& arguments, const EvalOptions& options,
      std::shared_ptr<const Samples> known = nullptr) const;
  absl::StatusOr<std::shared_ptr<Trial>> TrialOf(const Input& input,
                                                 const Puller::Arguments& arguments,
                                                 const EvalOptions& options) const;
  int64_t size() const { return first_->plans[0].size + first_->plans[1].size; }

  std::array<const HloModule*, 2> modules_;
  std::array<FlatModule, 2> flat_;
  std::vector<ElementOf> followed_;
  int64_t count_ = 1;  // Of samples, besides those followed and those at edges.
  int64_t rows_ = 0;   // How many more are spread evenly along the first dimension.
  bool takes_edges_ = false;
  std::shared_ptr<const Samples> first_;  // They serve for every input, unless indices steer.

  mutable std::mutex mutex_;
  mutable std::shared_ptr<Trial> latest_;
  mutable std::map<std::string, Positions> positions_;  // By input.
  mutable bool met_open_choice_ = false;
  mutable bool has_read_followed_ = false;
};

}  // namespace hloscope::eval
