#include "tests/support/hlo.h"

#include <stdexcept>

#include "core/io/text/parser.h"
#include "core/ir/verifier/verifier.h"

namespace hloscope {
namespace {

std::string Format(absl::Span<const Diagnostic> diagnostics, absl::string_view text) {
  std::string out;
  for (const Diagnostic& diagnostic : diagnostics)
    out += FormatDiagnostic(diagnostic, "test", text);
  return out;
}

}  // namespace

std::unique_ptr<HloModule> Parse(absl::string_view text) {
  ParseResult result = ParseModule(text);
  if (result.module == nullptr) throw std::runtime_error(Format(result.diagnostics, text));
  return std::move(result.module);
}

std::unique_ptr<HloModule> ParseVerified(absl::string_view text) {
  std::unique_ptr<HloModule> module = Parse(text);
  const std::string problems = Format(Verify(*module), text);
  if (!problems.empty()) throw std::runtime_error(problems);
  return module;
}

Shape ShapeOf(absl::string_view text) { return Must(ParseShape(text)); }

std::string Problems(const HloModule& module) { return Format(Verify(module), ""); }

void Must(const absl::Status& status) {
  if (!status.ok()) throw std::runtime_error(status.ToString());
}

}  // namespace hloscope
