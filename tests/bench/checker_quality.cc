// Tests the checker as a checker: the share of random one-op faults that it finds, and the share of
// sound rewrites that it accuses. docs/checking.md has the method.

#include <algorithm>
#include <filesystem>
#include <iostream>
#include <random>
#include <regex>
#include <string>
#include <vector>

#include <absl/strings/str_format.h>
#include <absl/strings/str_join.h>
#include <absl/strings/str_replace.h>
#include <absl/strings/str_split.h>

#include "core/eval/compare/differences.h"
#include "core/eval/compare/widening.h"
#include "core/io/text/printer.h"
#include "core/timeline/stage_check.h"

namespace hloscope {
namespace {

constexpr int kFaultsPerModule = 60;
constexpr int kFurtherSeeds = 25;

struct Edit {
  std::regex pattern;
  std::string replacement;
};

// Each kind of fault is as likely as any other that a module has a place for.
std::vector<Edit> Edits() {
  std::vector<Edit> edits;
  for (const auto& [from, to] : {std::pair("add", "subtract"),
                                 {"subtract", "add"},
                                 {"multiply", "add"},
                                 {"divide", "multiply"},
                                 {"maximum", "minimum"},
                                 {"minimum", "maximum"},
                                 {"tanh", "sine"},
                                 {"exponential", "exponential-minus-one"},
                                 {"log", "log-plus-one"},
                                 {"rsqrt", "sqrt"},
                                 {"sqrt", "abs"},
                                 {"negate", "copy"},
                                 {"abs", "copy"},
                                 {"and", "or"},
                                 {"or", "xor"},
                                 {"xor", "or"},
                                 {"shift-right-logical", "shift-left"}}) {
    edits.push_back({std::regex(absl::StrFormat(" %s\\(", from)), absl::StrFormat(" %s(", to)});
  }
  for (const auto& [pattern, replacement] : {
           std::pair(R"(direction=([LG])T)", "direction=$1E"),
           {R"(direction=([LG])E)", "direction=$1T"},
           {R"(direction=EQ)", "direction=GE"},
           {R"( (subtract|divide|concatenate|dot)\((%[^,]+), (%[^,)]+))", " $1($3, $2"},
           {R"( select\((%[^,]+), (%[^,]+), (%[^,)]+))", " select($1, $3, $2"},
           {R"( (add|multiply)\((%[^,]+), (%[^,)]+))", " $1($2, $2"},
           {R"((f\d+\[\] constant\(-?\d\.\d*?[1-9]?)[1-8])", "$019"},
           {R"((f\d+\[\] constant\(-?\d+)\))", "$1.125)"},
           {R"(constant\(-inf\))", "constant(0)"},
           {R"((32\[\] constant\()[02-9]\))", "$011)"},
           {R"((32\[\] constant\()1\))", "$012)"},
           {R"(iota_dimension=0)", "iota_dimension=1"},
           {R"(contracting_dims=\{1\})", "contracting_dims={0}"},
           {R"(( transpose\(.*dimensions=\{.*?)(\d),(\d)\})", "$1$3,$2}"},
           {R"(( broadcast\(.*dimensions=\{)0\})", "$011}"},
           {R"((padding=|pad=|x)(\d+)_(\d+))", "$1$3_$2"},
           {R"(\[0:1\])", "[1:2]"},
           {R"(\[1:2\])", "[0:1]"},
       }) {
    edits.push_back({std::regex(pattern), replacement});
  }
  return edits;
}

// Null unless it verifies.
StagePtr StageOfText(const std::string& text) {
  const absl::StatusOr<StagePtr> stage = OpenStage(ReadModule("edit", text));
  return stage.ok() && !HasErrors((*stage)->problems) ? *stage : nullptr;
}

// A search of its own, with no allowance for rounding and many more inputs than a check has.
bool ChangesAnything(const HloModule& before, const HloModule& after) {
  const std::unique_ptr<HloModule> sides[] = {eval::Widened(before), eval::Widened(after)};
  InputMaker maker(before);
  maker.AddConstantsOf(before);
  maker.AddConstantsOf(after);
  for (int seed = 100; seed < 100 + kFurtherSeeds; ++seed) {
    for (const InputStyleInfo& info : AllInputStyles()) {
      if (info.style == InputStyle::kNonFinite) continue;
      std::vector<Literal> arguments = maker.Arguments(seed, info.style);
      for (size_t i = 0; i < arguments.size(); ++i) {
        arguments[i] = eval::ConvertedTo(arguments[i], sides[0]->entry()->parameter(i)->shape());
      }
      const auto first = Evaluate(*sides[0], arguments, {.max_loop_trips = 1000});
      if (!first.ok()) continue;
      const auto second = Evaluate(*sides[1], arguments, {.max_loop_trips = 2000});
      const auto agree = [](const Literal& a, const Literal& b) {
        const eval::Differences differences(a, b, /*tolerance=*/1e-7);
        return differences.FurtherThan(0).count == differences.FurtherThan(1e300).count;
      };
      if (!second.ok() || !std::ranges::equal(first->Arrays(), second->Arrays(), agree))
        return true;
    }
  }
  return false;
}

struct Tally {
  int found = 0;
  int missed = 0;
  int harmless = 0;
  int sound = 0;
  int unchecked = 0;
  int accused = 0;
};

void PlantFaults(const Stage& original, std::mt19937& random, Tally& tally) {
  static const std::vector<Edit> edits = Edits();
  const std::vector<std::string> lines = absl::StrSplit(PrintModule(*original.module), '\n');
  std::vector<std::vector<std::pair<size_t, std::string>>> by_kind;
  for (const Edit& edit : edits) {
    by_kind.emplace_back();
    for (size_t i = 0; i < lines.size(); ++i) {
      std::string edited = std::regex_replace(lines[i], edit.pattern, edit.replacement,
                                              std::regex_constants::format_first_only);
      if (edited != lines[i]) by_kind.back().emplace_back(i, std::move(edited));
    }
  }
  for (int planted = 0; planted < kFaultsPerModule;) {
    std::erase_if(by_kind, [](const auto& places) { return places.empty(); });
    if (by_kind.empty()) return;
    auto& places = by_kind[random() % by_kind.size()];
    std::swap(places[random() % places.size()], places.back());
    const auto [line, edited] = places.back();
    places.pop_back();
    std::vector<std::string> text = lines;
    text[line] = edited;
    const StagePtr faulty = StageOfText(absl::StrJoin(text, "\n"));
    if (faulty == nullptr) continue;
    ++planted;
    const Verdict verdict = CheckChange(ChangeBetween(original, *faulty));
    if (verdict.outcome == Verdict::Outcome::kDifferent) {
      ++tally.found;
    } else if (!ChangesAnything(*original.module, *faulty->module)) {
      ++tally.harmless;
    } else {
      ++tally.missed;
      std::cout << "missed in " << original.module->name() << ": " << verdict.summary << "\n-"
                << lines[line].substr(0, 150) << "\n+" << edited.substr(0, 150) << std::endl;
    }
  }
}

void CountSound(const Verdict& verdict, const Stage& original, absl::string_view by, Tally& tally) {
  const bool is_accused = verdict.outcome == Verdict::Outcome::kDifferent;
  ++(is_accused ? tally.accused : verdict.agrees() ? tally.sound : tally.unchecked);
  if (!verdict.agrees()) {
    std::cout << by << " on " << original.module->name() << ": " << verdict.detail << std::endl;
  }
}

void RunPasses(const StagePtr& original, Tally& tally) {
  for (const Pass& pass : PassRegistry::Builtin().passes()) {
    const absl::StatusOr<StagePtr> made = PreviewPasses(original, {pass.name});
    if (!made.ok() || (*made)->log()->rewrites.empty()) continue;
    CountSound(CheckStage(**made), *original, pass.name, tally);
  }
}

StagePtr StageOfFile(const std::filesystem::path& path) {
  const ModuleFile file = ReadModuleFile(path);
  return file.module != nullptr ? StageOfText(PrintModule(*file.module)) : nullptr;
}

void TryModule(const std::filesystem::path& path, Tally& written, Tally& narrow) {
  const StagePtr original = StageOfFile(path);
  if (original == nullptr) return void(std::cout << path << " is not a valid module\n");
  std::mt19937 random(1);
  PlantFaults(*original, random, written);
  RunPasses(original, written);
  if (const StagePtr twin =
          StageOfFile(std::filesystem::path(path).replace_extension(".opt.hlo"))) {
    CountSound(CheckChange(ChangeBetween(*original, *twin)), *original, "XLA", written);
    RunPasses(twin, written);
  }
  const StagePtr in_bf16 =
      StageOfText(absl::StrReplaceAll(PrintModule(*original->module), {{"f32[", "bf16["}}));
  if (in_bf16 == nullptr) return void(std::cout << path << " has no form in bf16\n");
  PlantFaults(*in_bf16, random, narrow);
  RunPasses(in_bf16, narrow);
}

void Print(absl::string_view types, const Tally& tally) {
  std::cout << absl::StrFormat(
      "%s: %d of %d faults found (%.1f%%), beside %d that change nothing; %d of %d sound rewrites "
      "accused, %d not wholly checked\n",
      types, tally.found, tally.found + tally.missed,
      100.0 * tally.found / std::max(tally.found + tally.missed, 1), tally.harmless, tally.accused,
      tally.sound + tally.unchecked + tally.accused, tally.unchecked);
}

}  // namespace
}  // namespace hloscope

int main(int argc, char** argv) {
  if (argc < 2) {
    std::cerr << "usage: checker_quality FILE.hlo...  (FILE.opt.hlo is XLA's compilation of it)\n";
    return 2;
  }
  hloscope::Tally written;
  hloscope::Tally narrow;
  for (const std::string_view path : std::vector(argv + 1, argv + argc)) {
    if (!path.ends_with(".opt.hlo")) hloscope::TryModule(path, written, narrow);
  }
  hloscope::Print("as written", written);
  hloscope::Print("in bf16", narrow);
}
