#include "tests/eval/library/calls.h"

#include <random>

#include <absl/strings/str_cat.h>
#include <absl/strings/str_join.h>
#include <absl/strings/str_replace.h>

#include "tests/eval/running.h"

namespace hloscope {

Literal Noise(absl::string_view shape, int seed) {
  std::mt19937 random(seed);
  const auto draw = [&] { return static_cast<double>(random() % 2001) / 1000 - 1; };
  Literal array = Literal::Zeros(ShapeOf(shape));
  for (int64_t i = 0; i < array.element_count(); ++i) {
    IsComplex(array.element_type()) ? array.SetComplex(i, {draw(), draw()})
                                    : array.SetDouble(i, draw());
  }
  return array;
}

std::vector<Literal> Results(absl::string_view op, const std::vector<Literal>& operands) {
  std::string body;
  std::vector<std::string> names;
  for (size_t i = 0; i < operands.size(); ++i) {
    names.push_back(absl::StrCat("p", i));
    absl::StrAppend(&body, names[i], " = ", operands[i].shape().ToString(), " parameter(", i,
                    ")\n");
  }
  absl::StrAppend(&body,
                  "ROOT r = ", absl::StrReplaceAll(op, {{"$)", absl::StrJoin(names, ", ") + ")"}}));
  return Must(Evaluate(*ModuleOf(body), operands)).Arrays();
}

std::string Call(absl::string_view shape, absl::string_view target, absl::string_view rest) {
  return absl::StrCat(shape, " custom-call($), custom_call_target=\"", target, "\"",
                      rest.empty() ? "" : ", ", rest);
}

void ExpectNear(const Literal& got, const Literal& wanted, double tolerance) {
  ASSERT_EQ(got.shape().dimensions(), wanted.shape().dimensions());
  for (int64_t i = 0; i < got.element_count(); ++i) {
    ASSERT_LE(std::abs(got.GetComplex(i) - wanted.GetComplex(i)), tolerance)
        << "at " << i << ": " << Flat(got) << "\nis not " << Flat(wanted);
  }
}

double Inner(const Literal& a, const Literal& b) {
  double sum = 0;
  for (int64_t i = 0; i < a.element_count(); ++i) sum += a.GetDouble(i) * b.GetDouble(i);
  return sum;
}

}  // namespace hloscope
