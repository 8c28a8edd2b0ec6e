#include "tests/passes/expect.h"

#include <cmath>
#include <iterator>
#include <limits>
#include <random>
#include <vector>

#include <absl/algorithm/container.h>
#include <absl/container/flat_hash_set.h>
#include <absl/strings/str_cat.h>
#include <absl/strings/str_split.h>

#include "core/eval/verdict.h"
#include "core/io/text/printer.h"
#include "core/ir/post_order.h"

namespace hloscope {
namespace {

using ::testing::Contains;
using ::testing::HasSubstr;

// Parameters, then depth first from the root, then what the root does not need.
Instructions CanonicalOrder(const HloComputation* computation) {
  Instructions starts = computation->parameters();
  starts.push_back(computation->root());
  for (const Op each : computation->instructions()) {
    if (each->uses().empty()) starts.push_back(each);
  }
  return StablePostOrder(starts, [](Op each) {
    return Instructions(each->operands().begin(), each->operands().end());
  });
}

// The order of the sum in a dot is free, and masking a dynamic dimension adds zeros to a sum.
bool HasLooseFloatSums(const HloModule& module) {
  const auto is_loose = [](Op each) {
    const bool sums = each->opcode() == Opcode::kDot || each->opcode() == Opcode::kConvolution;
    return (sums || each->shape().is_dynamic()) && !IsInteger(each->shape().element_type());
  };
  return absl::c_any_of(module.computations(), [&](const HloComputation* computation) {
    return absl::c_any_of(computation->instructions(), is_loose);
  });
}

// Floats on which algebra fails, and small integers.
Literal AwkwardValue(const Shape& shape, std::mt19937& random) {
  constexpr double kInfinity = std::numeric_limits<double>::infinity();
  const double floats[] = {-0.0, 0.0, kInfinity, -kInfinity, std::nan(""), 1, -1, 0.3, -2.7, 1e30};
  if (shape.is_tuple()) {
    std::vector<Literal> elements;
    for (const Shape& each : shape.elements()) elements.push_back(AwkwardValue(each, random));
    return Literal::Tuple(std::move(elements));
  }
  Literal value = Literal::Zeros(shape);
  for (int64_t i = 0; shape.is_array() && i < shape.element_count(); ++i) {
    const bool is_float = IsFloat(ComponentType(shape.element_type()));
    value.SetDouble(i, is_float ? floats[random() % std::size(floats)] : random() % 3);
  }
  return value;
}

// Bit for bit, but any NaN is as good as another.
void ExpectIdentical(const Literal& before, const Literal& after) {
  const std::vector<Literal> expected = before.Arrays();
  const std::vector<Literal> actual = after.Arrays();
  ASSERT_EQ(expected.size(), actual.size());
  const auto same = [](double a, double b) {
    return std::isnan(a) ? std::isnan(b) : a == b && std::signbit(a) == std::signbit(b);
  };
  for (size_t i = 0; i < expected.size(); ++i) {
    if (expected[i] == actual[i] || expected[i].shape().is_dynamic()) continue;
    ASSERT_TRUE(IsFloat(ComponentType(expected[i].element_type()))) << "result " << i << " differs";
    for (int64_t at = 0; at < expected[i].element_count(); ++at) {
      const std::complex<double> a = expected[i].GetComplex(at);
      const std::complex<double> b = actual[i].GetComplex(at);
      ASSERT_TRUE(same(a.real(), b.real()) && same(a.imag(), b.imag()))
          << "element " << at << " of result " << i << " was " << a << " and is " << b;
    }
  }
}

void ExpectSameOnAwkwardInputs(const HloModule& before, const HloModule& after) {
  const EvalOptions options = {.max_loop_trips = 1000};
  std::mt19937 random(1);
  for (int round = 0; round < 3; ++round) {
    std::vector<Literal> arguments;
    for (const Op parameter : before.entry()->parameters()) {
      if (parameter->shape().is_dynamic()) return;
      arguments.push_back(AwkwardValue(parameter->shape(), random));
    }
    const absl::StatusOr<Literal> expected = Evaluate(before, arguments, options);
    if (expected.ok()) ExpectIdentical(*expected, Must(Evaluate(after, arguments, options)));
  }
}

void ExpectSameResults(const HloModule& before, const PipelineResult& result) {
  using enum Verdict::Outcome;
  const Verdict verdict = CheckSameResults(before, *result.module, {.related_by_id = true});
  if (verdict.outcome == kNotChecked) {
    // Only a module that cannot be run to begin with is excused.
    EXPECT_EQ(CheckSameResults(before, before, {.related_by_id = true}).outcome, kNotChecked)
        << verdict.detail;
    return;
  }
  EXPECT_NE(verdict.outcome, kDifferent) << verdict.detail;
  const bool may_round = absl::c_any_of(result.log.rewrites, std::mem_fn(&Rewrite::reassociates)) ||
                         HasLooseFloatSums(before);
  if (!may_round) ExpectSameOnAwkwardInputs(before, *result.module);
}

// Whatever differs must be in the log, and a log that is not empty must have a difference to show.
void ExpectTruthfulLog(const HloModule& before, const PipelineResult& result) {
  absl::flat_hash_set<InstructionId> logged;
  for (const Rewrite& rewrite : result.log.rewrites) {
    EXPECT_THAT(rewrite.why, ::testing::EndsWith(".")) << rewrite.rule;
    for (const auto* ids : {&rewrite.removed, &rewrite.added, &rewrite.changed}) {
      logged.insert(ids->begin(), ids->end());
    }
  }
  for (size_t index = 0; index < result.module->instruction_id_limit(); ++index) {
    const auto id = static_cast<InstructionId>(index);
    if (logged.contains(id)) continue;
    const auto line = [&](const HloModule& module) {
      return module.Find(id) != nullptr ? PrintInstruction(*module.Find(id)) : "";
    };
    EXPECT_EQ(line(before), line(*result.module)) << "The log does not have this change.";
  }
  EXPECT_EQ(PrintModule(before) == PrintModule(*result.module), result.log.rewrites.empty());
}

PipelineResult RunUpTo(absl::string_view pass, const HloModule& before,
                       std::optional<int64_t> limit) {
  const std::vector<std::string> names = absl::StrSplit(pass, ',');
  PipelineResult result = Must(RunPipeline(before, names, {.max_rewrites = limit}));
  SCOPED_TRACE(absl::StrCat(pass, " after ", result.log.rewrites.size(), " rewrites:\n",
                            PrintModule(*result.module)));
  for (const Diagnostic& fault : result.faults) ADD_FAILURE() << fault.message;
  EXPECT_EQ(Problems(*result.module), "");
  ExpectTruthfulLog(before, result);
  if (result.problems.empty() && !result.log.rewrites.empty()) ExpectSameResults(before, result);
  return result;
}

}  // namespace

std::string Structure(const HloModule& original) {
  const std::unique_ptr<HloModule> module = original.Clone();
  Computations starts = module->computations();
  starts.insert(starts.begin(), module->entry());
  const Computations order = StablePostOrder(starts, [](const HloComputation* computation) {
    Computations callees;
    for (const Op each : CanonicalOrder(computation)) {
      absl::c_copy(each->callees(), std::back_inserter(callees));
    }
    return callees;
  });
  std::string text;
  for (size_t i = 0; i < order.size(); ++i) {
    module->RenameComputation(order[i], absl::StrCat("f", i));
    const Instructions body = CanonicalOrder(order[i]);
    for (size_t j = 0; j < body.size(); ++j)
      module->Mutable(body[j]).set_name(absl::StrCat("v", j));
    absl::StrAppend(&text, order[i]->is_entry() ? "ENTRY " : "", order[i]->name(), " {\n");
    for (const Op each : body) {
      absl::StrAppend(&text, "  ", PrintInstruction(*each, {.metadata = false}), "\n");
    }
    text += "}\n";
  }
  return text;
}

PipelineResult RunChecked(absl::string_view pass, const HloModule& before, int64_t most_stops) {
  PipelineResult whole = RunUpTo(pass, before, std::nullopt);
  const int64_t count = std::ssize(whole.log.rewrites);
  const int64_t step = 1 + count / most_stops;
  for (int64_t stop = step / 2; stop < count && !::testing::Test::HasFailure(); stop += step) {
    const PipelineResult part = RunUpTo(pass, before, stop);
    EXPECT_EQ(part.log.rewrites.size(), stop);
    EXPECT_TRUE(part.log.stopped_early);
    for (size_t i = 0; i < part.log.rewrites.size(); ++i) {
      EXPECT_EQ(part.log.rewrites[i].why, whole.log.rewrites[i].why);
    }
  }
  return whole;
}

PipelineResult RunChecked(absl::string_view pass, absl::string_view before) {
  return RunChecked(pass, *ParseVerified(before));
}

void ExpectRewrite(absl::string_view pass, absl::string_view before, absl::string_view after) {
  const PipelineResult result = RunChecked(pass, before);
  EXPECT_FALSE(result.log.rewrites.empty());
  EXPECT_EQ(Structure(*result.module), Structure(*ParseVerified(after)));
}

void ExpectUnchanged(absl::string_view pass, absl::string_view text) {
  for (const Rewrite& rewrite : RunChecked(pass, text).log.rewrites) ADD_FAILURE() << rewrite.why;
}

void ExpectDecline(absl::string_view pass, absl::string_view text, absl::string_view why) {
  const PipelineResult result = RunChecked(pass, text);
  for (const Rewrite& rewrite : result.log.rewrites) ADD_FAILURE() << rewrite.why;
  std::vector<std::string> reasons;
  for (const Decline& decline : result.log.declines) reasons.push_back(decline.why);
  EXPECT_THAT(reasons, Contains(HasSubstr(std::string(why))));
}

}  // namespace hloscope
