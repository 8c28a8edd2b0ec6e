#include <chrono>
#include <memory>
#include <optional>
#include <ostream>
#include <string>
#include <vector>

#include <CLI/CLI.hpp>
#include <absl/strings/str_cat.h>
#include <absl/strings/strip.h>
#include <nlohmann/json.hpp>

#include "app/cli/command.h"
#include "app/cli/eval_flags.h"
#include "core/base/parallel.h"
#include "core/base/status_macros.h"
#include "core/eval/inputs.h"
#include "core/eval/inspection.h"
#include "core/eval/lanes/vector_unit.h"
#include "core/eval/nan_search.h"
#include "core/eval/pull/element_sources.h"
#include "core/io/output_folder.h"
#include "core/io/text/printer.h"
#include "core/ir/devices/groups.h"
#include "core/timeline/recording.h"
#include "core/timeline/whole_stage.h"

namespace hloscope {
namespace {

constexpr int64_t kMostElementsPrinted = 64;

void AddOrigin(const NanOrigin& origin, const HloModule& module, Json& answer) {
  const HloInstruction* instruction = module.Find(origin.instruction);
  answer["instruction"] = instruction->name();
  answer["computation"] = instruction->parent()->name();
  answer["callers"] = Json::array();
  for (const CallSite& site : origin.path)
    answer["callers"].push_back(module.Find(site.caller)->name());
  answer["iterations"] = origin.iterations;
  if (origin.device) answer["device"] = *origin.device;
  if (!origin.tuple_index.empty()) answer["tuple_index"] = origin.tuple_index;
  answer["element"] = origin.element;
  answer["value"] = origin.value;
  answer["operands"] = Json::array();
  for (const auto& [id, value] : origin.operands) {
    answer["operands"].push_back({{"instruction", module.Find(id)->name()}, {"value", value}});
  }
  if (origin.source)
    answer["source"] = {{"file", origin.source->file}, {"line", origin.source->line}};
}

void PrintOrigin(const NanOrigin& origin, const ModuleFile& file, std::ostream& out) {
  const HloModule& module = *file.module;
  out << origin.description << '\n';
  for (const auto& [id, value] : origin.operands) {
    out << "  operand " << module.Find(id)->Ref() << " is " << value << '\n';
  }
  const HloInstruction* instruction = module.Find(origin.instruction);
  out << "  in %" << instruction->parent()->name();
  if (instruction->span().known()) out << ", at " << file.name << ':' << instruction->span().line;
  out << '\n';
  for (auto site = origin.path.rbegin(); site != origin.path.rend(); ++site) {
    out << "  called by " << module.Find(site->caller)->Ref() << '\n';
  }
  if (origin.source) out << "  from " << origin.source->file << ':' << origin.source->line << '\n';
}

void AddSearch(const NanSearch& search, const HloModule& module, Json& answer) {
  answer["found"] = search.origin.has_value();
  if (search.origin) {
    AddOrigin(*search.origin, module, answer);
    answer["reaches_result"] = search.reaches_result;
    answer["needs_flushing"] = search.needs_flushing;
  }
  if (search.infinity) AddOrigin(*search.infinity, module, answer["infinity"]);
  if (search.subnormal) AddOrigin(*search.subnormal, module, answer["subnormal"]);
}

void PrintSearch(const NanSearch& search, const ModuleFile& file, std::ostream& out) {
  if (search.origin) {
    PrintOrigin(*search.origin, file, out);
  } else {
    out << "no instruction makes a NaN or an infinity\n";
  }
  if (search.infinity)
    PrintOrigin(*search.infinity, file, out << "the infinity that it is made from: ");
  if (search.subnormal) {
    PrintOrigin(*search.subnormal, file,
                out << "the first subnormal, which XLA's CPU would flush to zero: ");
  }
}

Json ToJson(const Literal& output) {
  const ArrayStatistics statistics = StatisticsOf(output);
  const auto if_finite = [&](double x) { return statistics.finite_count() > 0 ? Json(x) : Json(); };
  return {{"shape", output.shape().ToStringWithoutLayout()},
          {"min", if_finite(statistics.min)},
          {"max", if_finite(statistics.max)},
          {"nan_count", statistics.nan_count},
          {"infinity_count", statistics.infinity_count}};
}

std::string ToText(const Literal& output) {
  const bool is_small =
      0 < output.element_count() && output.element_count() <= kMostElementsPrinted;
  return absl::StrCat(output.shape().ToStringWithoutLayout(), " ",
                      is_small ? PrintLiteral(output) : ValueSummary::Of(output).ToString());
}

Json ToJson(const ElementSources& sources) {
  Json answer = {{"rule", sources.rule}, {"operands", Json::array()}};
  for (const ElementSources::Operand& operand : sources.operands) {
    Json elements = Json::array();
    for (const auto& [index, value] : operand.elements) {
      elements.push_back({{"index", index}, {"value", value}});
    }
    answer["operands"].push_back({{"operand", operand.name},
                                  {"steers", operand.steers},
                                  {"count", operand.count},
                                  {"elements", elements}});
  }
  return answer;
}

void PrintSources(const ElementSources& sources, std::ostream& out) {
  out << sources.rule << '\n';
  for (const ElementSources::Operand& operand : sources.operands) {
    for (const auto& [index, value] : operand.elements) {
      out << "  " << operand.name << IndexText(index) << " = " << value
          << (operand.steers ? " (chooses)\n" : "\n");
    }
    const int64_t rest = operand.count - std::ssize(operand.elements);
    if (rest > 0) out << "  and " << rest << " more of " << operand.name << '\n';
  }
}

class RunCommand final : public Command {
 public:
  CLI::App* Declare(CLI::App& program) override {
    CLI::App* app = program.add_subcommand("run", "Evaluate a module on the CPU");
    app->add_option("file", path_, "The module, or - for standard input")->required();
    flags_.DeclareForRun(*app);
    app->add_option("--output-dir", output_folder_, "Write the result's arrays as out_0.npy, ...");
    app->add_flag("--find-nan", find_nan_, "Find where the result's NaN or infinity arises");
    app->add_option("--device", device_, "Whose result to give, where devices have their own")
        ->type_name("N");
    app->add_flag("--per-device", is_stacked_,
                  "Arrays without a sharding have a row for each replica and partition");
    CLI::Option* sources =
        app->add_option("--sources", traced_,
                        "Say which operand elements an element of this instruction came from")
            ->type_name("NAME")
            ->excludes("--find-nan", "--output-dir");
    app->add_option("--element", element_,
                    "Its index, as 2,0; for a tuple, after the array's number")
        ->delimiter(',')
        ->allow_extra_args(false)
        ->type_name("I,J")
        ->needs(sources);
    return app;
  }

  absl::StatusOr<ExitCode> Run(Console& console) override {
    std::optional<ModuleFile> file = console.ReadVerified(path_);
    if (!file) return ExitCode::kTrouble;
    MakeWhole(*file, console);
    return RunModule(*file, console);
  }

 private:
  // Files that fit the parameters as they are written go to every device.
  void MakeWhole(ModuleFile& file, const Console& console) const {
    if (DeviceCount(*file.module) == 1) return;
    const std::shared_ptr<const HloModule> stage = std::move(file.module);
    const absl::StatusOr<DumpModule> dumped = console.ChosenModule(path_);
    const WholeArrays arrays = WholeArraysOf(*stage, Recording(dumped.value_or(DumpModule())));
    WholeArrays::Form form = is_stacked_ ? WholeArrays::kStacked : WholeArrays::kPlain;
    const std::vector<std::string>& inputs = flags_.request().files;
    form.cuts_parameters = inputs.empty() || !ReadArguments(*stage, inputs).ok();
    file.module = arrays.Of(stage, form)->Clone();
  }

  absl::StatusOr<ExitCode> RunModule(const ModuleFile& file, Console& console) const {
    const HloModule& module = *file.module;
    HLOSCOPE_ASSIGN_OR_RETURN(const CheckOptions chosen, flags_.For(path_, file, console));
    EvalOptions options = chosen.eval;
    options.device = device_.value_or(0);
    HLOSCOPE_ASSIGN_OR_RETURN(std::vector<Literal> arguments,
                              chosen.inputs.Arguments(module, options));

    if (!traced_.empty()) return Trace(module, arguments, options, console);

    const auto start = std::chrono::steady_clock::now();
    NanSearch run;
    if (find_nan_) {
      HLOSCOPE_ASSIGN_OR_RETURN(run, FindFirstNan(module, arguments, options));
    }
    // A search outlives a run that fails, but files that were asked for need a result.
    if (!run.result && (!find_nan_ || !output_folder_.empty())) {
      HLOSCOPE_ASSIGN_OR_RETURN(run.result, Evaluate(module, std::move(arguments), options));
    }
    const std::chrono::duration<double> seconds = std::chrono::steady_clock::now() - start;

    std::vector<Literal> outputs = run.result.value_or(Literal()).Arrays();
    for (Literal& output : outputs) output = WithoutPadding(output);
    if (!output_folder_.empty()) HLOSCOPE_RETURN_IF_ERROR(Write(outputs));

    if (DeviceCount(module) > 1 && !device_ && !is_stacked_) {
      console.err() << "note: this is what device 0 of " << DeviceCount(module)
                    << " has, with tiles joined where their sharding is known\n";
    }
    if (console.wants_json()) {
      Json answer = {{"module", module.name()},
                     {"seconds", seconds.count()},
                     {"threads", AvailableThreads()},
                     {"vector_unit", eval::NameOf(eval::VectorUnitInUse())},
                     {"outputs", Json::array()}};
      for (const Literal& output : outputs) answer["outputs"].push_back(ToJson(output));
      if (find_nan_) AddSearch(run, module, answer);
      console.PrintJson(answer);
    } else {
      for (size_t i = 0; i < outputs.size(); ++i) {
        console.out() << "out_" << i << " = " << ToText(outputs[i]) << '\n';
      }
      if (find_nan_) PrintSearch(run, file, console.out());
    }
    return run.origin ? ExitCode::kNo : ExitCode::kYes;
  }

  absl::StatusOr<ExitCode> Trace(const HloModule& module, const std::vector<Literal>& arguments,
                                 const EvalOptions& options, Console& console) const {
    const Op op = module.FindInstruction(absl::StripPrefix(traced_, "%"));
    if (op == nullptr) return Invalid("%s has no instruction %s", module.name(), traced_);
    const size_t skipped = op->shape().is_tuple() && !element_.empty();
    HLOSCOPE_ASSIGN_OR_RETURN(
        const ElementSources sources,
        SourcesOfElement(module, arguments, op->id(), skipped ? element_[0] : 0,
                         DimSpan(element_).subspan(skipped), {}, options));
    console.wants_json() ? console.PrintJson(ToJson(sources))
                         : PrintSources(sources, console.out());
    return ExitCode::kYes;
  }

  absl::Status Write(const std::vector<Literal>& outputs) const {
    for (size_t i = 0; i < outputs.size(); ++i) {
      HLOSCOPE_RETURN_IF_ERROR(CheckKeepsModules(OutputPath(output_folder_, i), {path_}));
    }
    return WriteOutputFolder(output_folder_, outputs);
  }

  std::string path_;
  std::string output_folder_;
  bool find_nan_ = false;
  std::string traced_;
  std::vector<int64_t> element_;
  std::optional<int64_t> device_;
  bool is_stacked_ = false;
  EvalFlags flags_;
};

}  // namespace

std::unique_ptr<Command> MakeRunCommand() { return std::make_unique<RunCommand>(); }

}  // namespace hloscope
