#include <memory>
#include <optional>
#include <ostream>
#include <string>
#include <vector>

#include <CLI/CLI.hpp>
#include <absl/strings/numbers.h>
#include <absl/strings/str_join.h>
#include <absl/strings/str_split.h>
#include <absl/strings/strip.h>
#include <nlohmann/json.hpp>

#include "app/cli/command.h"
#include "core/base/file.h"
#include "core/base/status_macros.h"
#include "core/base/wording.h"
#include "core/io/text/parser.h"
#include "core/io/text/printer.h"
#include "core/ir/verifier/verifier.h"
#include "core/ir/while_shape/while_shape.h"

namespace hloscope {
namespace {

bool IsBlocker(const PlanStep& step) { return step.kind == PlanStep::Kind::kBlocked; }

Json ToJson(const PlanStep& step, const HloModule& module) {
  const HloInstruction& instruction = *module.Find(step.instruction);
  Json callers = Json::array();
  for (const InstructionId caller : step.callers) callers.push_back(module.Find(caller)->name());
  Json json = {{"kind", std::string(Spelling(step.kind))},
               {"instruction", instruction.name()},
               {"computation", instruction.parent()->name()},
               {"callers", std::move(callers)},
               {"via", step.via ? Json(module.Find(*step.via)->name()) : Json()},
               {"index", std::vector<int64_t>(step.index.begin(), step.index.end())},
               {"old_shape", step.old_part().ToString()},
               {"new_shape", step.new_part().ToString()},
               {"reason", step.reason}};
  if (IsBlocker(step)) {
    json["rule"] = step.rule;
    json["adaptable"] = step.adaptable;
  }
  return json;
}

Json ToJson(const WhileShapePlan& plan, const HloModule& module) {
  Json steps = Json::array();
  Json blockers = Json::array();
  for (const PlanStep& step : plan.steps) {
    steps.push_back(ToJson(step, module));
    if (IsBlocker(step)) blockers.push_back(steps.back());
  }
  const WhileShapeRequest& request = plan.request;
  return {{"while", module.Find(request.loop)->name()},
          {"index", std::vector<int64_t>(request.index.begin(), request.index.end())},
          {"old_shape", plan.old_shape.ToString()},
          {"new_shape", request.shape.ToString()},
          {"blocked", plan.blocked()},
          {"adaptable", plan.adaptable()},
          {"steps", std::move(steps)},
          {"blockers", std::move(blockers)}};
}

void PrintSteps(const WhileShapePlan& plan, const HloModule& module, std::ostream& out) {
  std::vector<std::string> blockers;
  int number = 0;
  for (const PlanStep& step : plan.steps) {
    const HloInstruction& instruction = *module.Find(step.instruction);
    const std::string indent(2 * step.callers.size(), ' ');
    out << absl::StrFormat("%3d %-12s %s%s: %s %s", ++number, Spelling(step.kind), indent,
                           instruction.parent()->name(), instruction.opcode_spelling(),
                           instruction.Ref());
    if (step.old_shape != step.new_shape) {
      out << (step.index.empty() ? "" : " {" + absl::StrJoin(step.index, ",") + "}") << "  "
          << step.old_part().ToString() << " -> " << step.new_part().ToString();
    }
    out << absl::StrFormat("\n%19s%s%s\n", "", indent, step.reason);
    if (IsBlocker(step)) blockers.push_back(instruction.Ref());
  }
  if (plan.steps.empty()) {
    out << "The slot has that shape already.\n";
  } else if (blockers.empty()) {
    out << "The change goes through, in " << Count(number, "step") << ".\n";
  } else {
    out << "Blocked by " << absl::StrJoin(blockers, ", ") << ". The module is left as it was."
        << (plan.adaptable() ? " With --adapt it would go through.\n" : "\n");
  }
}

class WhileShapeCommand final : public Command {
 public:
  CLI::App* Declare(CLI::App& program) override {
    CLI::App* app = program.add_subcommand(
        "while-shape", "Change the shape of a slot of a loop's state, and list what follows");
    app->add_option("file", path_, "The module, or - for standard input")->required();
    app->add_option("--while", loop_name_, "The name of the loop")->required();
    app->add_option("--index", index_, "The slot, as 1 or 1,0; leave it out for the whole state");
    app->add_option("--shape", shape_, "Its new shape, as bf16[8] or f32[4,8]{0,1}")->required();
    app->add_option("--transformer", transformer_, "What the change may pass through")
        ->check(CLI::IsMember({"default", "infer"}))
        ->capture_default_str();
    app->add_flag("--adapt", adapt_, "Get past blockers with a convert, copy or reshape");
    app->add_option("-o,--output", output_,
                    "Write the changed module to this file, or - for standard output");
    return app;
  }

  ExitCode Run(Console& console) override {
    if (output_ == "-" && console.wants_json()) {
      return console.Trouble(Invalid("--json takes standard output; give -o a file"));
    }
    const std::optional<ModuleFile> file = console.ReadVerified(path_);
    if (!file) return ExitCode::kTrouble;
    const HloModule& module = *file->module;
    const absl::StatusOr<WhileShapePlan> plan = Plan(module);
    if (!plan.ok()) return console.Trouble(plan.status());
    absl::StatusOr<std::vector<std::string>> remarks = std::vector<std::string>();
    if (!plan->blocked()) remarks = Apply(*plan, module, console.out());
    if (!remarks.ok()) return console.Trouble(remarks.status());

    if (console.wants_json()) {
      Json answer = ToJson(*plan, module);
      answer["remarks"] = *remarks;
      console.PrintJson(answer);
    } else {
      std::ostream& out = output_ == "-" ? console.err() : console.out();
      PrintSteps(*plan, module, out);
      for (const std::string& remark : *remarks) out << remark << '\n';
    }
    return plan->blocked() ? ExitCode::kNo : ExitCode::kYes;
  }

 private:
  absl::StatusOr<WhileShapePlan> Plan(const HloModule& module) const {
    const absl::string_view name = absl::StripPrefix(loop_name_, "%");
    const HloInstruction* loop = module.FindInstruction(name);
    if (loop == nullptr)
      return Invalid("there is no instruction %%%s; `stats` lists the loops", name);
    WhileShapeRequest request{.loop = loop->id(), .adapt = adapt_};
    for (const absl::string_view step : absl::StrSplit(index_, ',', absl::SkipEmpty())) {
      if (!absl::SimpleAtoi(step, &request.index.emplace_back())) {
        return Invalid("--index takes numbers and commas, such as 1,0, but is '%s'", index_);
      }
    }
    const absl::StatusOr<Shape> shape = ParseShape(shape_);
    if (!shape.ok()) return Invalid("--shape '%s': %s", shape_, shape.status().message());
    request.shape = *shape;
    return PlanWhileShape(module, request, *FindTransformer(transformer_));
  }

  // Gives the remarks.
  absl::StatusOr<std::vector<std::string>> Apply(const WhileShapePlan& plan,
                                                 const HloModule& module, std::ostream& out) const {
    const std::unique_ptr<HloModule> changed = module.Clone();
    HLOSCOPE_ASSIGN_OR_RETURN(const RewriteLog log, ApplyWhileShapePlan(plan, *changed));
    if (const std::vector<Diagnostic> problems = Verify(*changed); !problems.empty()) {
      return absl::InternalError("the changed module does not verify: " + problems[0].message);
    }
    if (output_ == "-") {
      out << PrintModule(*changed);
    } else if (!output_.empty()) {
      HLOSCOPE_RETURN_IF_ERROR(WriteFileAtomically(output_, PrintModule(*changed)));
    }
    return log.rewrites.empty() ? std::vector<std::string>() : log.rewrites[0].remarks;
  }

  std::string path_;
  std::string loop_name_;
  std::string index_;
  std::string shape_;
  std::string transformer_ = "default";
  bool adapt_ = false;
  std::string output_;
};

}  // namespace

std::unique_ptr<Command> MakeWhileShapeCommand() { return std::make_unique<WhileShapeCommand>(); }

}  // namespace hloscope
