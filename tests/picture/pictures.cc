#include "tests/picture/pictures.h"

#include <algorithm>
#include <random>
#include <stdexcept>
#include <utility>

#include <absl/strings/str_cat.h>
#include <absl/strings/str_join.h>

#include "core/passes/pipeline.h"
#include "tests/support/hlo.h"

namespace hloscope {

Subject EntryOf(absl::string_view text) {
  const std::shared_ptr<const HloModule> module = Parse(text);
  return Subject::Of(module, module->entry()->id());
}

InstructionRef RefOf(const Subject& subject, absl::string_view name, Side side) {
  const HloModule& module = subject.diff != nullptr ? subject.diff->module(side) : *subject.module;
  return {module.FindInstruction(name)->id(), side};
}

Subject DiffOf(absl::string_view text, const std::string& pass) {
  const std::shared_ptr<const HloModule> before = Parse(text);
  PipelineResult result = Must(RunPipeline(*before, {pass}, {}));
  const auto diff =
      std::make_shared<const ModuleDiff>(DiffById(before, std::move(result.module), &result.log));
  return Subject::Of(diff, diff->Of(before->entry()));
}

SectionStack LaidOut(Subject subject) {
  static LayoutWorker worker;
  SectionStack stack(std::make_shared<const Picture>(std::move(subject)));
  Must(stack.Complete(EstimateTextWidth, worker));
  return stack;
}

const Box& BoxOf(const SectionStack& stack, absl::string_view name) {
  for (int32_t section = 0; section < stack.section_count(); ++section) {
    for (const Box& box : stack.layout(section)->boxes) {
      if (stack.picture().graph()[box.vertex].any().name() == name) return box;
    }
  }
  throw std::runtime_error(absl::StrCat("%", name, " has no box"));
}

std::vector<std::string> BoxNames(const SectionStack& stack) {
  std::vector<std::string> names;
  for (int32_t section = 0; section < stack.section_count(); ++section) {
    for (const Box& box : stack.layout(section)->boxes) {
      names.push_back(stack.picture().graph()[box.vertex].any().name());
    }
  }
  return names;
}

std::vector<std::string> ChipTexts(const Box& box) {
  std::vector<std::string> texts;
  for (const Chip& chip : box.chips) texts.push_back(chip.text);
  return texts;
}

std::string RandomModule(uint32_t seed, int size) {
  std::mt19937 random(seed);
  std::string text = "ENTRY main {\n  v0 = f32[4] parameter(0)\n  v1 = f32[4] parameter(1)\n";
  int count = 2;
  const auto pick = [&] {
    const uint32_t kind = random() % 12;
    const int reach = kind == 0 ? count : std::min(count, 5);
    return absl::StrCat(
        "v", kind == 1 ? count / 40 * 40 / 2 : count - 1 - static_cast<int>(random() % reach));
  };
  const auto tuple = [&](int width) {
    std::vector<std::string> operands(width);
    std::ranges::generate(operands, pick);
    return absl::StrCat("tuple(", absl::StrJoin(operands, ", "), ")\n");
  };
  for (; count < size; ++count) {
    const std::string name = absl::StrCat("  v", count, " = f32[4] ");
    const uint32_t kind = random() % 24;
    const std::string first = pick();
    const std::string second = pick();
    if (kind < 2) {
      absl::StrAppend(&text, "  c", count, " = f32[] constant(", kind, ")\n", name, "broadcast(c",
                      count, "), dimensions={}\n");
    } else if (kind == 2) {
      absl::StrAppend(&text, "  t", count, " = ", tuple(2 + static_cast<int>(random() % 20)), name,
                      "get-tuple-element(t", count, "), index=1\n");
    } else if (kind == 3) {
      absl::StrAppend(&text, name, "sine(", first, "), control-predecessors={", second, "}\n");
    } else if (kind < 12) {
      absl::StrAppend(&text, name, "negate(", first, ")\n");
    } else {
      absl::StrAppend(&text, name, "subtract(", first, ", ", second, ")\n");
    }
  }
  return absl::StrCat(text, "  ROOT result = ", tuple(size / 8 + 1), "}\n");
}

}  // namespace hloscope
