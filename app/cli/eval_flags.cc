#include "app/cli/eval_flags.h"

#include <limits>
#include <map>
#include <ostream>
#include <string>

#include <CLI/CLI.hpp>

#include "core/base/status_macros.h"

namespace hloscope {

void EvalFlags::DeclareShared(CLI::App& app) {
  const auto is_count = CLI::Range(int64_t{0}, std::numeric_limits<int64_t>::max()).description("");
  app.add_option("--input", request_.files,
                 "An .npy file for each array of the parameters, in order")
      ->type_name("X.npy")
      ->allow_extra_args(false);
  app.add_option("--seed", request_.seed,
                 "Of rng and of seeded inputs; snapshots are then not used")
      ->type_name("N");
  app.add_option("--max-memory", limits_.eval.max_live_bytes, "The limit on live values (4GiB)")
      ->transform(CLI::AsSizeValue(/*kb_is_1000=*/true).description(""))
      ->check(is_count)
      ->type_name("SIZE");
  app.add_option("--max-loop-trips", limits_.eval.max_loop_trips, "The limit on a loop's trips")
      ->check(is_count)
      ->capture_default_str();
}

void EvalFlags::DeclareForRun(CLI::App& app) {
  is_single_run_ = true;
  DeclareShared(app);
  std::map<std::string, InputStyle> styles;
  for (const InputStyleInfo& info : AllInputStyles()) styles.emplace(info.name, info.style);
  app.add_option_function<std::string>(
         "--style", [this, styles](const std::string& name) { request_.style = styles.at(name); },
         "Of seeded inputs, as a verdict names it")
      ->check(CLI::IsMember(styles))
      ->excludes("--input");
}

void EvalFlags::DeclareForCheck(CLI::App& app) {
  DeclareShared(app);
  app.add_option("--max-work", limits_.work_budget, "The limit on the operations of one check")
      ->check(CLI::PositiveNumber.description(""))
      ->type_name("N")
      ->capture_default_str();
}

absl::StatusOr<CheckOptions> EvalFlags::For(const std::filesystem::path& path,
                                            const ModuleFile& file, Console& console) const {
  CheckOptions options = limits_;
  HLOSCOPE_ASSIGN_OR_RETURN(options.inputs, ChooseInputs(request_, *file.module, [&] {
                              return console.SnapshotsOf(path, file, is_single_run_ ? 1 : SIZE_MAX);
                            }));
  options.eval.seed = options.inputs.seed;
  console.Warn(options.inputs.warnings);
  if (options.inputs.source == Inputs::Source::kSnapshot) {
    console.err() << "note: the inputs are those of " << options.inputs.given.front().file << '\n';
  }
  return options;
}

}  // namespace hloscope
