// Asks for another element type, dimension and layout in every array slot of every loop of the
// given modules, under each transformer, with and without adapters, and counts the outcomes.
//
//   while_shape_sweep [--every N] [--transformer NAME] FILE...
//
// With --transformer follow, it also prints the first blocker of each change that has one.
// It fails if an applied change does not verify, if planning touches the module, or if a change of
// type or layout is blocked in spite of adapters.

#include <algorithm>
#include <iostream>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include <absl/strings/numbers.h>
#include <absl/strings/str_cat.h>
#include <absl/strings/str_format.h>

#include "core/analysis/loops/loop_slots.h"
#include "core/io/module_file.h"
#include "core/io/text/printer.h"
#include "core/ir/inference/shape_agreement.h"
#include "core/ir/verifier/verifier.h"
#include "core/ir/while_shape/while_shape.h"

namespace hloscope {
namespace {

struct Variant {
  std::string name;
  Shape shape;
};

std::vector<Variant> VariantsOf(const Shape& slot) {
  const ElementType type = slot.element_type();
  ElementType other = type == ElementType::kS64 ? ElementType::kS32 : ElementType::kS64;
  if (IsFloat(type)) other = type == ElementType::kF32 ? ElementType::kBF16 : ElementType::kF32;
  std::vector<Variant> variants = {{"type", slot.WithElementType(other)}};
  if (slot.rank() >= 1) {
    const int64_t last = slot.rank() - 1;
    variants.push_back(
        {"dimension", slot.WithDimension(last, 2 * std::max<int64_t>(slot.dimension(last), 1))});
  }
  if (slot.rank() >= 2) {
    Layout reversed{slot.LayoutOrDefault().minor_to_major};
    std::ranges::reverse(reversed.minor_to_major);
    variants.push_back({"layout", slot.WithLayout(reversed)});
  }
  return variants;
}

class Sweep {
 public:
  Sweep(int every, std::string only) : every_(every), only_(std::move(only)) {}

  void Run(const std::string& path) {
    const ModuleFile file = ReadModuleFile(path);
    if (file.module == nullptr || !Verify(*file.module).empty()) return Fail(path, "is not valid");
    const HloModule& module = *file.module;
    const std::string before = PrintModule(module);
    for (const LoopEntry& entry : ListLoops(module)) {
      const HloInstruction& loop = *module.Find(entry.loop);
      loop.shape().ForEachLeaf([&](const ShapeIndex& index, const Shape& slot) {
        if (!slot.is_array() || slots_++ % every_ != 0) return;
        for (const Variant& variant : VariantsOf(slot)) {
          for (const absl::string_view transformer : {"default", "infer", "follow"}) {
            // Of anything but sizes, follow makes what infer does.
            if (transformer == "follow" && variant.name != "dimension") continue;
            if (!only_.empty() && transformer != only_) continue;
            for (const bool adapt : {false, true}) {
              if (adapt && transformer == "follow") continue;  // It would only pad tables.
              Try(file, {loop.id(), index, variant.shape, adapt}, variant.name, transformer);
            }
          }
        }
      });
    }
    if (PrintModule(module) != before) Fail(path, "was changed by planning");
  }

  bool Report() const {
    std::cout << absl::StrFormat("%-28s %8s %8s\n", "change", "verifies", "blocked");
    for (const auto& [name, outcomes] : outcomes_) {
      std::cout << absl::StrFormat("%-28s %8d %8d\n", name, outcomes.verified, outcomes.blocked);
    }
    if (!causes_.empty()) std::cout << "What first blocks follow:\n";
    for (const auto& [cause, count] : causes_) {
      std::cout << absl::StrFormat("%-28s %17d\n", cause, count);
    }
    std::cout << (slots_ + every_ - 1) / every_ << " slots, " << failures_ << " failures\n";
    return failures_ == 0;
  }

 private:
  struct Outcomes {
    int verified = 0;
    int blocked = 0;
  };

  void Try(const ModuleFile& file, const WhileShapeRequest& request, const std::string& variant,
           absl::string_view transformer) {
    const std::string name =
        absl::StrCat(variant, ", ", transformer, request.adapt ? ", adapt" : "");
    const std::string place =
        absl::StrCat(file.name, " ", file.module->Find(request.loop)->Ref(), " ",
                     Braced(request.index), " ", request.shape.ToString(), " (", name, ")");
    const auto plan = PlanWhileShape(*file.module, request, *FindTransformer(transformer));
    if (!plan.ok()) return Fail(place, plan.status().message());
    if (plan->blocked()) {
      ++outcomes_[name].blocked;
      if (transformer == "follow") {
        const PlanStep& first =
            *std::ranges::find(plan->steps, PlanStep::Kind::kBlocked, &PlanStep::kind);
        const absl::string_view op = file.module->Find(first.instruction)->opcode_spelling();
        ++causes_[absl::StrCat(first.rule, " at ", op)];
        if (!only_.empty()) std::cout << place << ": " << first.reason << '\n';
      }
      if (request.adapt && variant != "dimension") Fail(place, "is blocked");
      return;
    }
    const std::unique_ptr<HloModule> changed = file.module->Clone();
    const auto log = ApplyWhileShapePlan(*plan, *changed);
    if (!log.ok()) return Fail(place, log.status().message());
    const std::vector<Diagnostic> problems = Verify(*changed);
    if (!problems.empty()) return Fail(place, problems[0].message);
    if (changed->Find(request.loop)->shape().Subshape(request.index) != plan->request.shape ||
        (variant == "dimension" &&
         plan->request.shape.dimensions().back() != request.shape.dimensions().back())) {
      return Fail(place, "left the slot in another shape");
    }
    ++outcomes_[name].verified;
  }

  void Fail(absl::string_view place, absl::string_view what) {
    ++failures_;
    std::cout << place << ": " << what << std::endl;
  }

  int every_;
  std::string only_;
  int slots_ = 0;
  int failures_ = 0;
  std::map<std::string, Outcomes> outcomes_;
  std::map<std::string, int> causes_;
};

}  // namespace
}  // namespace hloscope

int main(int argc, char** argv) {
  std::vector<std::string> paths(argv + 1, argv + argc);
  int every = 1;
  if (paths.size() >= 2 && paths[0] == "--every") {
    if (!absl::SimpleAtoi(paths[1], &every)) every = 0;
    paths.erase(paths.begin(), paths.begin() + 2);
  }
  std::string only;
  if (paths.size() >= 2 && paths[0] == "--transformer") {
    only = paths[1];
    paths.erase(paths.begin(), paths.begin() + 2);
  }
  if (paths.empty() || every < 1) {
    std::cerr << "usage: while_shape_sweep [--every N] [--transformer NAME] FILE...\n";
    return 2;
  }
  hloscope::Sweep sweep(every, only);
  for (const std::string& path : paths) sweep.Run(path);
  return sweep.Report() ? 0 : 1;
}
