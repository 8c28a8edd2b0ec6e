#include "core/analysis/search.h"

#include <functional>
#include <memory>
#include <string>

#include <absl/algorithm/container.h>
#include <absl/strings/ascii.h>
#include <absl/strings/match.h>
#include <absl/strings/str_cat.h>
#include <absl/strings/str_split.h>
#include <absl/strings/strip.h>
#include <re2/re2.h>

#include "core/base/status_macros.h"
#include "core/io/text/printer.h"

namespace hloscope {
namespace {

using Term = std::function<bool(Op)>;

// `needle` is in lower case.
bool Has(absl::string_view text, absl::string_view needle) {
  const auto same = [](char a, char b) { return absl::ascii_tolower(a) == b; };
  return needle.empty() || absl::c_search(text, needle, same) != text.end();
}

absl::StatusOr<Term> ExpressionTerm(absl::string_view pattern) {
  RE2::Options options(RE2::Quiet);
  options.set_case_sensitive(false);
  const auto expression = std::make_shared<RE2>(std::string(pattern), options);
  if (!expression->ok()) return Invalid("not a regular expression: %s", expression->error());
  return [expression](Op op) { return RE2::PartialMatch(op->name(), *expression); };
}

Term OpcodeTerm(const std::string& text) {
  if (const std::optional<Opcode> opcode = ParseOpcode(text)) {
    return [opcode](Op op) { return op->opcode() == opcode; };
  }
  return [text](Op op) {
    const auto* call = op->attributes().get_if<CustomCallAttributes>();
    return absl::StartsWith(op->opcode_spelling(), text) || (call && Has(call->target, text));
  };
}

Term SourceTerm(const std::string& text) {
  return [text](Op op) {
    return absl::c_any_of(
        op->parent()->parent()->header().StackOf(op->metadata()), [&](const SourceFrame& frame) {
          return Has(absl::StrCat(frame.file, ":", frame.line), text) || Has(frame.function, text);
        });
  };
}

Term AttributeTerm(const std::string& text) {
  return [text](Op op) {
    return absl::c_any_of(PrintAttributes(*op, PrintOptions::Brief()), [&](const KeyValue& each) {
      return Has(absl::StrCat(each.key, "=", each.value), text);
    });
  };
}

absl::StatusOr<Term> ParseTerm(absl::string_view word) {
  if (absl::ConsumePrefix(&word, "/")) return ExpressionTerm(absl::StripSuffix(word, "/"));
  const std::string lower = absl::AsciiStrToLower(word);
  const size_t colon = lower.find(':');
  if (colon == std::string::npos) {
    return [text = std::string(absl::StripPrefix(lower, "%"))](Op op) {
      return Has(op->name(), text);
    };
  }
  const std::string key = lower.substr(0, colon);
  const std::string text = lower.substr(colon + 1);
  if (key == "op") return OpcodeTerm(text);
  if (key == "shape") return [text](Op op) { return Has(op->shape().ToString(), text); };
  if (key == "scope") return [text](Op op) { return Has(op->metadata().op_name, text); };
  if (key == "src") return SourceTerm(text);
  if (key == "attr") return AttributeTerm(text);
  return Invalid("\"%s:\" is not one of op:, shape:, scope:, src: and attr:", key);
}

}  // namespace

absl::StatusOr<Instructions> Search(const HloModule& module, absl::string_view query,
                                    const Cancellation& cancellation) {
  std::vector<Term> terms;
  for (const absl::string_view word : absl::StrSplit(query, ' ', absl::SkipWhitespace())) {
    HLOSCOPE_ASSIGN_OR_RETURN(terms.emplace_back(), ParseTerm(word));
  }
  Instructions hits;
  if (terms.empty()) return hits;

  Computations computations = module.computations();
  absl::c_stable_partition(computations, std::mem_fn(&HloComputation::is_entry));
  for (const HloComputation* computation : computations) {
    for (const Op instruction : computation->instructions()) {
      HLOSCOPE_RETURN_IF_ERROR(cancellation.Check());
      if (absl::c_all_of(terms, [&](const Term& term) { return term(instruction); })) {
        hits.push_back(instruction);
      }
    }
  }
  const absl::string_view name = absl::StripPrefix(absl::StripAsciiWhitespace(query), "%");
  absl::c_stable_partition(hits, [&](Op hit) { return hit->name() == name; });
  return hits;
}

}  // namespace hloscope
