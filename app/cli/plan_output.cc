#include "app/cli/plan_output.h"

#include <memory>
#include <optional>
#include <ostream>
#include <utility>
#include <vector>

#include <CLI/CLI.hpp>
#include <absl/strings/numbers.h>
#include <absl/strings/str_join.h>
#include <absl/strings/str_split.h>
#include <absl/strings/strip.h>
#include <nlohmann/json.hpp>

#include "app/cli/module_output.h"
#include "core/analysis/loops/plan_effect.h"
#include "core/analysis/loops/step_groups.h"
#include "core/base/status_macros.h"
#include "core/base/wording.h"
#include "core/ir/verifier/verifier.h"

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
               {"index", step.index},
               {"old_shape", step.old_part().ToString()},
               {"new_shape", step.new_part().ToString()},
               {"reason", step.reason},
               {"choice", step.is_choice}};
  if (step.new_value) json["new_value"] = *step.new_value;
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
          {"index", request.index},
          {"old_shape", plan.old_shape.ToString()},
          {"new_shape", request.shape.ToString()},
          {"blocked", plan.blocked()},
          {"adaptable", plan.adaptable()},
          {"steps", std::move(steps)},
          {"blockers", std::move(blockers)}};
}

void PrintStep(const WhileShapePlan& plan, int32_t number, const HloModule& module,
               std::ostream& out) {
  const PlanStep& step = plan.steps[number];
  const HloInstruction& instruction = *module.Find(step.instruction);
  const std::string indent(2 * step.callers.size(), ' ');
  out << absl::StrFormat("%3d %-12s %s%s: %s %s", number + 1, Spelling(step.kind), indent,
                         instruction.parent()->name(), instruction.opcode_spelling(),
                         instruction.Ref());
  if (step.old_shape != step.new_shape) {
    out << (step.index.empty() ? "" : " " + Braced(step.index)) << "  "
        << step.old_part().ToString() << " -> " << step.new_part().ToString();
  }
  out << absl::StrFormat("\n%19s%s%s\n", "", indent, step.reason);
}

void PrintSteps(const WhileShapePlan& plan, const HloModule& module, bool all_steps,
                std::ostream& out) {
  const std::vector<StepGroup> groups =
      all_steps ? std::vector<StepGroup>() : GroupSteps(plan, module);
  for (const StepGroup& group : groups) {
    out << group.title << ": " << Count(std::ssize(group.steps), "step") << '\n';
    for (const int32_t number : group.decisions) PrintStep(plan, number, module, out);
  }
  if (!groups.empty())
    out << "Steps that only hand the change on are left out; --all-steps has them.\n";
  std::vector<std::string> blockers;
  for (int32_t number = 0; number < std::ssize(plan.steps); ++number) {
    if (groups.empty()) PrintStep(plan, number, module, out);
    const PlanStep& step = plan.steps[number];
    if (IsBlocker(step)) blockers.push_back(module.Find(step.instruction)->Ref());
  }
  if (plan.steps.empty()) {
    out << "It has that shape already.\n";
  } else if (blockers.empty()) {
    out << "The change goes through, in " << Count(std::ssize(plan.steps), "step") << ".\n";
  } else {
    out << "Blocked by " << absl::StrJoin(blockers, ", ") << ". The module is left as it was."
        << (plan.adaptable() ? " With --adapt it would go through.\n" : "\n");
  }
}

struct Applied {
  std::vector<std::string> remarks;
  std::optional<PlanEffect> effect;
};

absl::StatusOr<Applied> ApplyAndWrite(const WhileShapePlan& plan, const HloModule& module,
                                      const std::string& input, const std::string& output,
                                      Console& console) {
  if (plan.blocked()) return Applied{plan.remarks};
  const std::unique_ptr<HloModule> changed = module.Clone();
  HLOSCOPE_ASSIGN_OR_RETURN(const RewriteLog log, ApplyWhileShapePlan(plan, *changed));
  if (const std::vector<Diagnostic> problems = Verify(*changed); !problems.empty()) {
    return absl::InternalError("the changed module does not verify: " + problems[0].message);
  }
  if (!output.empty()) HLOSCOPE_RETURN_IF_ERROR(WriteModuleTo(output, *changed, input, console));
  if (log.rewrites.empty()) return Applied();
  return Applied{log.rewrites[0].remarks, EffectOf(plan, module, *changed)};
}

Json ToJson(const PlanEffect& effect) {
  const auto pair = [](const PlanEffect::Figure& figure) {
    return Json{{"before", figure.before}, {"after", figure.after}};
  };
  return {{"flops", pair(effect.flops)},
          {"bytes", pair(effect.bytes)},
          {"state_bytes", pair(effect.state_bytes)}};
}

}  // namespace

absl::StatusOr<const HloInstruction*> InstructionNamed(const HloModule& module,
                                                       absl::string_view name) {
  name = absl::StripPrefix(name, "%");
  if (const HloInstruction* found = module.FindInstruction(name)) return found;
  return Invalid("there is no instruction %%%s; `stats` lists the loops, and `search` the rest",
                 name);
}

absl::StatusOr<ShapeIndex> ParseIndexFlag(absl::string_view text) {
  ShapeIndex index;
  for (const absl::string_view step : absl::StrSplit(text, ',', absl::SkipEmpty())) {
    if (!absl::SimpleAtoi(step, &index.emplace_back())) {
      return Invalid("--index takes numbers and commas, such as 1,0, but is '%s'", text);
    }
  }
  return index;
}

void PlanOutput::Declare(CLI::App& app) {
  app.add_flag("--all-steps", all_steps_, "List every step, even of a long plan");
  app.add_option("-o,--output", output_,
                 "Write the changed module to this file, or - for standard output");
}

std::ostream& PlanOutput::Text(Console& console) const {
  return output_ == "-" ? console.err() : console.out();
}

absl::StatusOr<ExitCode> PlanOutput::Report(const WhileShapePlan& plan,
                                            const ShapeTransformer& transformer,
                                            const HloModule& module, const std::string& input,
                                            Console& console) const {
  if (output_ == "-" && console.wants_json()) {
    return Invalid("--json takes standard output; give -o a file");
  }
  HLOSCOPE_ASSIGN_OR_RETURN(const Applied applied,
                            ApplyAndWrite(plan, module, input, output_, console));
  if (console.wants_json()) {
    Json answer = ToJson(plan, module);
    answer["transformer"] = std::string(NameOf(transformer));
    answer["adapt"] = plan.request.adapt;
    answer["remarks"] = applied.remarks;
    answer["effect"] = applied.effect ? ToJson(*applied.effect) : Json();
    console.PrintJson(answer);
  } else {
    std::ostream& out = Text(console);
    PrintSteps(plan, module, all_steps_, out);
    if (applied.effect) {
      for (const auto& [what, change] : applied.effect->Describe()) {
        out << absl::StrFormat("  %-6s %s\n", what, change);
      }
    }
    for (const std::string& remark : applied.remarks) out << remark << '\n';
  }
  return plan.blocked() ? ExitCode::kNo : ExitCode::kYes;
}

}  // namespace hloscope
