#include "app/cli/verdict_output.h"

#include <ostream>

#include <nlohmann/json.hpp>

namespace hloscope {

Json ToJson(const Verdict& verdict) {
  constexpr const char* kOutcomes[] = {"same", "same_within_rounding", "different", "not_checked"};
  return {{"outcome", kOutcomes[static_cast<size_t>(verdict.outcome)]},
          {"summary", verdict.summary},
          {"detail", verdict.detail}};
}

void PrintVerdict(const Verdict& verdict, std::ostream& out) {
  out << "check: " << verdict.summary << '\n';
  if (!verdict.detail.empty()) out << verdict.detail << '\n';
}

}  // namespace hloscope
