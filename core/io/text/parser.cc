#include "core/io/text/parser.h"

#include <optional>
#include <string>
#include <utility>

#include <absl/strings/match.h>

#include "core/io/text/module_reader.h"
#include "core/io/text/saved_text.h"
#include "core/io/text/scanner.h"
#include "core/io/text/shape_reader.h"

namespace hloscope {
namespace {

// Says what the text is instead, if it plainly is not HLO.
std::optional<Diagnostic> Recognise(absl::string_view text, int32_t first_line) {
  Scanner in(text, first_line);
  if (in.AtEnd()) {
    return Diagnostic{.message = "there is no HLO here: the text is empty, or only comments",
                      .notes = {"to get a module from XLA, set XLA_FLAGS=--xla_dump_to=DIR"}};
  }
  const absl::string_view word = in.PeekWord();
  const SourceSpan span = in.SpanOf(word);
  const bool opens_like_mlir = word == "module" || word == "func.func" || word == "func" ||
                               in.Peek() == '#' ||
                               absl::StartsWith(in.Rest(), "\"builtin.module\"");
  const auto mentions = [&](absl::string_view dialect) { return absl::StrContains(text, dialect); };
  if (opens_like_mlir && (mentions("stablehlo.") || mentions("mhlo.") || mentions("tensor<"))) {
    return Diagnostic{
        .span = span,
        .message = "this is StableHLO or other MLIR, not HLO text",
        .notes = {
            "in JAX, print HLO with jax.jit(f).lower(...).as_text(\"hlo\", debug_info=True); or "
            "convert the file with XLA's hlo-translate --mlir-to-hlo"}};
  }
  return std::nullopt;
}

}  // namespace

ParseResult ParseModule(absl::string_view text, int32_t first_line) {
  const std::optional<std::string> clean = CleanSavedText(text);
  if (clean) text = *clean;
  try {
    if (std::optional<Diagnostic> other = Recognise(text, first_line))
      return {nullptr, {*std::move(other)}, true};
    return ModuleReader(text, first_line).Read();
  } catch (SyntaxError& error) {
    return {nullptr, {std::move(error.diagnostic)}};
  }
}

absl::StatusOr<Shape> ParseShape(absl::string_view text) {
  try {
    Scanner in(text);
    const Shape shape = ShapeReader(in).Read();
    if (!in.AtEnd()) in.Expected("the end of the shape");
    return shape;
  } catch (const SyntaxError& error) {
    return absl::InvalidArgumentError(error.diagnostic.message);
  }
}

}  // namespace hloscope
