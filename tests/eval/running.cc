#include "tests/eval/running.h"

#include <random>

#include <absl/strings/str_cat.h>
#include <absl/strings/str_join.h>
#include <absl/strings/str_replace.h>

#include "core/base/parallel.h"
#include "core/eval/array_view.h"
#include "core/eval/inputs.h"
#include "core/eval/lanes/vector_unit.h"
#include "core/io/text/printer.h"

namespace hloscope {

std::unique_ptr<HloModule> ModuleOf(absl::string_view body, absl::string_view callees) {
  return ParseVerified(absl::StrCat(R"(HloModule test
    add_f32 { a = f32[] parameter(0) b = f32[] parameter(1) ROOT c = f32[] add(a, b) }
    add_s32 { a = s32[] parameter(0) b = s32[] parameter(1) ROOT c = s32[] add(a, b) }
    max_f32 { a = f32[] parameter(0) b = f32[] parameter(1) ROOT c = f32[] maximum(a, b) }
    )",
                                    callees, "\nENTRY main {\n", body, "\n}"));
}

std::string Flat(const Literal& value) {
  std::vector<std::string> arrays;
  for (const Literal& padded : value.Arrays()) {
    const Literal array = WithoutPadding(padded);
    std::vector<std::string> elements;
    for (int64_t i = 0; i < array.element_count(); ++i) elements.push_back(PrintElement(array, i));
    arrays.push_back(absl::StrJoin(elements, " "));
  }
  return absl::StrReplaceAll(absl::StrJoin(arrays, " | "), {{"-nan", "nan"}});
}

std::string ResultOf(absl::string_view body, absl::string_view callees,
                     const EvalOptions& options) {
  const auto module = ModuleOf(body, callees);
  const absl::StatusOr<std::vector<Literal>> arguments = SeededArguments(*module, options);
  if (!arguments.ok()) return std::string(arguments.status().message());
  const absl::StatusOr<Literal> result = Evaluate(*module, *arguments, options);
  return result.ok() ? Flat(*result) : std::string(result.status().message());
}

Literal SmallNumbers(const Shape& shape, int seed) {
  std::mt19937 random(seed);
  std::vector<int64_t> values(shape.element_count());
  for (int64_t& value : values) value = static_cast<int64_t>(random() % 9) - 4;
  return Literal::FromIntegers(shape, values);
}

void ForEachVectorUnit(absl::FunctionRef<void()> check) {
  for (const eval::VectorUnit unit : eval::AvailableVectorUnits()) {
    SCOPED_TRACE(NameOf(unit));
    UseVectorUnit(unit);
    check();
  }
}

Literal ResultOnAnyThreads(const HloModule& module) {
  const auto result_on = [&](int threads) {
    SetThreadCount(threads);
    absl::StatusOr<Literal> result = Evaluate(module, Must(SeededArguments(module)));
    SetThreadCount(0);
    return Must(std::move(result));
  };
  Literal alone = result_on(1);
  for (const int threads : {2, 5})
    EXPECT_TRUE(result_on(threads) == alone) << threads << " threads";
  return alone;
}

}  // namespace hloscope
